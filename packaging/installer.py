"""Pack the Windows app that `build.py` left in `dist/` into an installer. It needs NSIS, on Windows or Linux."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import ortolan

HERE = Path(__file__).resolve().parent
APP = HERE.parent / "dist" / "Ortolan"
INSTALLER = APP.with_name(f"Ortolan-{ortolan.__version__}-setup.exe")


def removal_script(app: Path) -> str:
    """Commands that remove the app's files by name, and its folders only when empty, so a user's files stay."""
    lines = []
    for path in sorted(app.rglob("*"), reverse=True):
        name = "\\".join(path.relative_to(app).parts).replace("$", "$$")
        lines.append(f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{name}"\n')
    return "".join(lines)


def main() -> None:
    if not (APP / "ortolan-window.exe").is_file():
        sys.exit(f"{APP} holds no Windows app. Run build.py with Windows' Python first.")
    # NSIS does not put itself on Windows' path.
    compiler = shutil.which("makensis") or shutil.which(f"{os.environ.get('PROGRAMFILES(X86)')}/NSIS/makensis.exe")
    if not compiler:
        sys.exit("Install NSIS 3 first.")
    with tempfile.TemporaryDirectory() as scratch:
        removal = Path(scratch, "removal.nsh")
        removal.write_text(removal_script(APP), encoding="utf-8-sig")
        definitions = {
            "VERSION": ortolan.__version__,
            "APP": APP,
            "SIZE_KB": sum(path.stat().st_size for path in APP.rglob("*")) // 1024,
            "ICON": HERE.parent / "build" / "ortolan.ico",
            "REMOVAL": removal,
            "INSTALLER": INSTALLER,
        }
        options = [f"-D{name}={value}" for name, value in definitions.items()]
        subprocess.run([compiler, "-V2", "-WX", *options, HERE / "installer.nsi"], check=True)
    print(INSTALLER)


if __name__ == "__main__":
    main()
