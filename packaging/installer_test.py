"""On Windows: install the app, do the main job with it, upgrade it and uninstall it. A user's data must stay."""

import os
import subprocess
import sys
import tempfile
import time
import winreg
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import smoke_test
from installer import INSTALLER
from platformdirs import user_data_path

import ortolan

APPS_ENTRY = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\Ortolan"
FOLDER = Path(os.environ["LOCALAPPDATA"], "Programs", "Ortolan")
SHORTCUT = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Ortolan.lnk")
REFUSED = 2


def check(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(fault)


def wait_until(holds: Callable[[], bool], fault: str) -> None:
    deadline = time.monotonic() + smoke_test.WAIT_S
    while not holds():
        check(time.monotonic() < deadline, fault)
        time.sleep(0.2)


def in_apps(name: str) -> str | None:
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, APPS_ENTRY) as key:
            return winreg.QueryValueEx(key, name)[0]
    except FileNotFoundError:
        return None


def files_in(folder: Path) -> set[Path]:
    return {path for path in folder.rglob("*") if path.is_file()}


def install() -> int:
    return subprocess.run([INSTALLER, "/S"], check=False).returncode


def check_installed() -> None:
    check(in_apps("DisplayVersion") == ortolan.__version__, "Apps does not list this version.")
    check(b"ortolan-window.exe" in SHORTCUT.read_bytes(), "The Start menu does not open the window.")
    version = subprocess.run([FOLDER / "ortolan.exe", "--version"], capture_output=True, text=True, check=True).stdout
    check(ortolan.__version__ in version, "The installed app does not start.")


def check_refusal(scratch: Path) -> None:
    before = files_in(FOLDER)
    with smoke_test.open_window(FOLDER / "ortolan.exe", scratch):
        check(install() == REFUSED, "The installer did not refuse while the window was open.")
        # `_?=` makes it work in place, and not from a copy that cannot be waited for.
        status = subprocess.run(f'"{FOLDER / "uninstall.exe"}" /S _?={FOLDER}', check=False).returncode
        check(status == REFUSED, "The uninstaller did not refuse while the window was open.")
    check(files_in(FOLDER) == before, "A refusal changed the installed files.")


def main(scratch: Path, cleanup: ExitStack) -> None:
    check(not in_apps("DisplayVersion"), "This test would remove the Ortolan that is installed. Uninstall it first.")
    check(install() == 0, "The installer failed.")
    check_installed()
    smoke_test.main(FOLDER / "ortolan.exe", scratch)

    # Projects where settings, backups and rescued edits are kept, and even among the program's own files.
    (data := user_data_path("Ortolan", appauthor=False)).mkdir(exist_ok=True)
    places = [Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=at))) for at in (data, FOLDER / "_internal")]
    for place in places:
        with ortolan.open_project(ortolan.demo_folder(place)):
            pass
    kept = {path: path.read_bytes() for path in files_in(data) | files_in(places[1])}

    def check_data(step: str) -> None:
        check(all(path.is_file() and path.read_bytes() == kept[path] for path in kept), f"{step} changed user data.")

    check_refusal(scratch)
    before = files_in(FOLDER)
    with winreg.OpenKey(winreg.HKEY_CURRENT_USER, APPS_ENTRY, access=winreg.KEY_SET_VALUE) as key:
        winreg.SetValueEx(key, "DisplayVersion", 0, winreg.REG_SZ, "0.0.1")
        winreg.SetValueEx(key, "Earlier", 0, winreg.REG_SZ, "only the earlier uninstaller removes this")
    (FOLDER / "ortolan.exe").write_bytes(b"an earlier version")
    check(install() == 0, "The upgrade failed.")
    check_installed()
    check(files_in(FOLDER) == before and not in_apps("Earlier"), "The upgrade did not replace the earlier version.")
    check_data("The upgrade")

    subprocess.run(in_apps("QuietUninstallString"), check=True)
    wait_until(lambda: not in_apps("DisplayVersion"), "Apps still lists Ortolan.")
    check(not (left := files_in(FOLDER) - kept.keys()) and not SHORTCUT.exists(), f"The uninstaller left {left}.")
    check_data("The uninstaller")
    print("Installed, refused while running, upgraded and uninstalled. The data stayed.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place, ExitStack() as stack:
        main(Path(place), stack)
