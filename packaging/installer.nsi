; The Windows installer, for one user and without administrator rights. Run it through installer.py.

; Debian's NSIS can make a 64-bit installer, which Wine runs without its 32-bit half. Windows runs either kind.
!if /FileExists "${NSISDIR}/Stubs/zlib-amd64-unicode"
    Target amd64-unicode
!else
    Target x86-unicode
!endif

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define APPS_ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Ortolan"
!define SHORTCUT "$SMPROGRAMS\Ortolan.lnk"

Name "Ortolan"
BrandingText "Ortolan ${VERSION}"
OutFile "${INSTALLER}"
RequestExecutionLevel user
ManifestDPIAware true
AllowSkipFiles off
; Settings, backups and rescued edits are in $LOCALAPPDATA\Ortolan, which nothing here touches.
InstallDir "$LOCALAPPDATA\Programs\Ortolan"
InstallDirRegKey HKCU "${APPS_ENTRY}" InstallLocation

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEPAGE_TITLE "Install Ortolan ${VERSION}"
!define MUI_WELCOMEPAGE_TEXT "Ortolan will be installed for you alone, and added to the Start menu.$\n$\n\
    It replaces any version that you installed before. Your projects, settings and backups stay as they are."
!define MUI_FINISHPAGE_RUN "$INSTDIR\ortolan-window.exe"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "Only the program will be removed. Your recordings, projects, settings and \
    backups stay."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; The file of a running program cannot be opened for writing.
!macro RefuseWhileRunning PROGRAM
    ${DoWhile} ${FileExists} "$INSTDIR\${PROGRAM}"
        ClearErrors
        FileOpen $0 "$INSTDIR\${PROGRAM}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION \
            "Ortolan is running. Close its windows and let its commands finish, then choose Retry." /SD IDCANCEL IDCANCEL`
            SetErrorLevel 2
            Quit
        ${EndIf}
    ${Loop}
!macroend

Function .onInit
    ${IfNot} ${AtLeastWin10}
        MessageBox MB_ICONSTOP "Ortolan needs Windows 10 or later." /SD IDOK
        Abort
    ${EndIf}
FunctionEnd

Section
    !insertmacro RefuseWhileRunning ortolan-window.exe
    !insertmacro RefuseWhileRunning ortolan.exe

    ; Only the earlier version knows its own files, and a library left over from it could be loaded by mistake.
    ${If} ${FileExists} "$INSTDIR\uninstall.exe"
        DetailPrint "Removing the earlier version"
        ExecWait '"$INSTDIR\uninstall.exe" /S _?=$INSTDIR'
    ${EndIf}

    ; The uninstaller comes first, so that an installation that is cut short can be removed too.
    SetOutPath "$INSTDIR"
    WriteUninstaller "$INSTDIR\uninstall.exe"
    WriteRegStr HKCU "${APPS_ENTRY}" DisplayName "Ortolan"
    WriteRegStr HKCU "${APPS_ENTRY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${APPS_ENTRY}" DisplayIcon "$INSTDIR\ortolan-window.exe"
    WriteRegStr HKCU "${APPS_ENTRY}" InstallLocation "$INSTDIR"
    WriteRegStr HKCU "${APPS_ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
    WriteRegStr HKCU "${APPS_ENTRY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
    WriteRegDWORD HKCU "${APPS_ENTRY}" EstimatedSize ${SIZE_KB}
    WriteRegDWORD HKCU "${APPS_ENTRY}" NoModify 1
    WriteRegDWORD HKCU "${APPS_ENTRY}" NoRepair 1
    File /r "${APP}\*"

    ; The program starts in this folder, so nothing that a user saves lands among its own files.
    SetOutPath "$PROFILE"
    CreateShortcut "${SHORTCUT}" "$INSTDIR\ortolan-window.exe" "" "" 0 SW_SHOWNORMAL "" "Label birdsong"
SectionEnd

Section Uninstall
    !insertmacro RefuseWhileRunning ortolan-window.exe
    !insertmacro RefuseWhileRunning ortolan.exe

    !include "${REMOVAL}"
    Delete "$INSTDIR\uninstall.exe"
    RMDir "$INSTDIR"
    Delete "${SHORTCUT}"
    DeleteRegKey HKCU "${APPS_ENTRY}"
SectionEnd
