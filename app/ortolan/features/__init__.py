"""Each feature's logic, without Qt. The window, the commands and the Python API all call it."""
