"""Functions for worker processes, which must be able to import them."""

import os
import time

from ortolan.core.errors import BadFile


def act(shared, task):
    match task:
        case "die":
            os._exit(9)
        case "bad":
            raise BadFile("x.wav", "is bad")
        case "bug":
            return 1 / 0
        case "print":
            return print("noise", flush=True)
    return shared + task


def report_then_hang(progress):
    progress("Working", os.getpid(), 0)
    time.sleep(600)


def process_id(shared, task):
    time.sleep(0.005)
    return os.getpid()


def double(number, progress):
    return 2 * number
