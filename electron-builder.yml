# Run through `npm run package`, which first gathers the app's files in build/app.
appId: org.memlane.app
productName: Memlane
artifactName: memlane-${version}-${os}-${arch}.${ext}
icon: electron/icon.png
publish: null

directories:
  app: build/app
  output: release
  buildResources: electron

# better-sqlite3 ships Node-API binaries, which Electron loads as they are.
npmRebuild: false
asarUnpack:
  - dist/agent/**
  - dist/examples/**
  - '**/*.node'
extraResources:
  - from: dist/licences
    to: licences
electronLanguages: [en, en-US]

electronFuses:
  runAsNode: false
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  enableEmbeddedAsarIntegrityValidation: true
  onlyLoadAppFromAsar: true
  grantFileProtocolExtraPrivileges: false
  resetAdHocDarwinSignature: true

fileAssociations:
  - ext: memlane
    name: Memlane trace
    description: Memlane trace
    mimeType: application/x-memlane
    role: Viewer

linux:
  # `memlane` is the command line's name.
  executableName: memlane-app
  category: Development
  synopsis: GPU memory profiler
  syncDesktopName: true
  target: [AppImage, tar.gz]

mac:
  category: public.app-category.developer-tools
  target:
    - target: dmg
      arch: [arm64, x64]

win:
  target: [nsis]

nsis:
  # File associations need an installation for all users.
  perMachine: true
