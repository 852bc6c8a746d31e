"""Build the standalone app into `dist/`, in an environment with Ortolan's `bundle` extra installed."""

import platform
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import PyInstaller.__main__
from packaging.requirements import Requirement
from PIL import Image
from PySide6.QtCore import QSize
from PySide6.QtGui import QGuiApplication, QImageReader

import ortolan

HERE = Path(__file__).resolve().parent
BUILD, DIST = HERE.parent / "build", HERE.parent / "dist"
LICENCE_WORDS = ("licen", "copying", "notice")
SYSTEM_LICENCES = Path("/usr/share/common-licenses")


def draw_icon() -> Path:
    QGuiApplication([sys.argv[0], "-platform", "offscreen"])
    reader = QImageReader(str(HERE.parent / "resources" / "icon.svg"))
    reader.setScaledSize(QSize(512, 512))
    BUILD.mkdir(exist_ok=True)
    if not reader.read().save(str(BUILD / "ortolan.png")):
        sys.exit(f"The icon cannot be drawn: {reader.errorString()}")
    # Windows' programs and their installer share one icon, with a picture for each size.
    Image.open(BUILD / "ortolan.png").save(BUILD / "ortolan.ico")
    return BUILD / "ortolan.png"


def dependencies(name: str, found: dict[str, metadata.Distribution]) -> dict[str, metadata.Distribution]:
    package = metadata.distribution(name)
    if found.setdefault(package.name, package) is package:
        for requirement in map(Requirement, package.requires or ()):
            if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
                dependencies(requirement.name, found)
    return found


def python_licences() -> list[str]:
    parts = [f"Python {platform.python_version()}: Python Software Foundation License"]
    for name, package in sorted(dependencies("ortolan", {}).items()):
        terms = package.metadata.get("License-Expression") or package.metadata.get("License") or "see below"
        files = [file for file in package.files or () if any(word in file.name.lower() for word in LICENCE_WORDS)]
        texts = [file.read_binary().decode(errors="replace") for file in files if file.suffix not in (".py", ".pyc")]
        parts.append("\n\n".join([f"{name} {package.version}: {terms.splitlines()[0]}", *texts]))
    return parts


def debian_licences(app: Path) -> list[str]:
    """On Linux, PyInstaller copies in system libraries, whose terms are in their Debian packages."""
    if not shutil.which("dpkg-query"):
        return []
    libraries = [f"*/{path.name}" for path in (app / "_internal").glob("*.so*") if not path.is_symlink()]
    owners = subprocess.run(["dpkg-query", "--search", *libraries], capture_output=True, text=True).stdout
    notices = [Path("/usr/share/doc", line.partition(":")[0], "copyright") for line in owners.splitlines()]
    notices += [SYSTEM_LICENCES / name for name in ("LGPL-2.1", "LGPL-3", "GPL-3", "Apache-2.0")]
    return [f"{path}\n\n{path.read_text(errors='replace')}" for path in sorted(set(notices)) if path.is_file()]


def main() -> None:
    icon = draw_icon()
    PyInstaller.__main__.run([str(HERE / "ortolan.spec"), "-y", "--distpath", str(DIST), "--workpath", str(BUILD)])
    app = DIST / "Ortolan"
    if sys.platform == "darwin":
        shutil.rmtree(app)
        app.mkdir()
        shutil.move(DIST / "Ortolan.app", app)
    elif sys.platform == "linux":
        for file in (icon, HERE / "ortolan.desktop", HERE / "add-to-menu.sh"):
            shutil.copy(file, app)
    shutil.copy(HERE.parent / "LICENSE", app)
    opening = (
        "Ortolan includes the software below. Qt and PySide6 are used under the GNU LGPL version 3, and libsndfile "
        "under version 2.1 (https://www.gnu.org/licenses/). They are separate libraries that you may replace. Their "
        "sources are at https://code.qt.io and https://github.com/libsndfile/libsndfile."
    )
    text = f"\n\n{'=' * 79}\n".join([opening, *python_licences(), *debian_licences(app)])
    (app / "THIRD-PARTY-LICENCES.txt").write_text(text, encoding="utf-8")
    name = f"Ortolan-{ortolan.__version__}-{sys.platform}-{platform.machine()}"
    print(shutil.make_archive(str(DIST / name), "zip" if sys.platform == "win32" else "gztar", DIST, app.name))


if __name__ == "__main__":
    main()
