# The standalone app: a console executable and a windowed one, sharing one folder. Run it through build.py.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_submodules

import ortolan

here = Path(SPECPATH)
build = here.parent / "build"
icon = {"win32": str(build / "ortolan.ico"), "darwin": str(build / "ortolan.png")}.get(sys.platform)

analysis = Analysis(
    [str(here / "launch.py")],
    pathex=[str(here.parent / "app")],
    datas=[(str(here.parent / name), f"ortolan/{name}") for name in ("resources", "docs")],
    # Methods, commands, tabs and the tables of a PDF's fonts are imported by name on first use.
    hiddenimports=collect_submodules("ortolan") + collect_submodules("fontTools.ttLib.tables"),
    hooksconfig={"matplotlib": {"backends": ["Agg", "PDF", "SVG"]}},
    excludes=["dask", "distributed", "pandas", "pytest", "tkinter", "PySide6.QtQml", "PySide6.QtQuick"],
)
archive = PYZ(analysis.pure)
window = EXE(archive, analysis.scripts, exclude_binaries=True, name="ortolan-window", console=False, icon=icon)
console = EXE(archive, analysis.scripts, exclude_binaries=True, name="ortolan", console=True, icon=icon)
# The last executable decides whether a Mac bundle is a background program.
folder = COLLECT(console, window, analysis.binaries, analysis.datas, name="Ortolan")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Ortolan.app",
        icon=icon,
        version=ortolan.__version__,
        # By itself it would launch the first by name, which is the console's.
        info_plist={"CFBundleExecutable": "ortolan-window"},
    )
