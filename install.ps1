# Installs, upgrades or removes nextcut on Windows:
#
#     powershell -ExecutionPolicy Bypass -File install.ps1 [SOURCE] [--torch BUILD] [--no-open] [--uninstall]
#
# This only brings uv and Python. The rest is nextcut.installer, which install.sh runs too.
# It keeps to ASCII and to the PowerShell 5.1 that comes with Windows.

$folder = Join-Path $env:LOCALAPPDATA 'nextcut/installer'
$python = Join-Path $folder 'environment/Scripts/python.exe'
$ownUv = Join-Path $folder 'uv/uv.exe'

function Stop-Install($message) {
    [Console]::Error.WriteLine($message)
    exit 1
}

function Invoke-Step($program, $arguments) {
    & $program @arguments
    if (-not $?) { Stop-Install 'The installer has stopped. The reason is above.' }
}

$isNamed = $args.Count -gt 0 -and "$($args[0])" -notlike '-*'
$source = if ($isNamed) { "$($args[0])" } else { $PSScriptRoot }
$options = @($args | Select-Object -Skip ([int]$isNamed))
if (-not $source -or -not ($isNamed -or $options -contains '--uninstall' -or
        (Test-Path -LiteralPath (Join-Path $source 'plugin/nextcut')))) {
    Stop-Install "This script is not in nextcut's folder. Name that folder, a wheel or a git URL."
}
# uv would look a bare name up in its index, where it may be a stranger's package.
if ($source -notlike '*://*') {
    $path = $source -replace '\[\w+\]$'
    if (-not (Test-Path -LiteralPath $path)) { Stop-Install "$source is not a folder, a wheel or a URL." }
    # PowerShell 5.1 garbles an argument that ends in a backslash.
    $source = (Convert-Path -LiteralPath $path).TrimEnd('\') + $source.Substring($path.Length)
}

if (-not $env:UV_PYTHON_INSTALL_DIR) { $env:UV_PYTHON_INSTALL_DIR = Join-Path $folder 'python' }
if (-not $env:UV_CACHE_DIR) { $env:UV_CACHE_DIR = Join-Path $folder 'cache' }
$uv = (Get-Command uv -CommandType Application -ErrorAction SilentlyContinue | Select-Object -First 1).Source
if (-not $uv -or "$(& $uv tool install --help)" -notlike '*--torch-backend*') { $uv = $ownUv }

if ($options -notcontains '--uninstall' -or -not (Test-Path -LiteralPath $python) -or
        -not (Test-Path -LiteralPath $uv)) {
    if ($uv -eq $ownUv) {
        $env:UV_UNMANAGED_INSTALL = Join-Path $folder 'uv'
        try {
            & ([scriptblock]::Create((Invoke-RestMethod https://astral.sh/uv/install.ps1)))
        } catch {
            Stop-Install "uv could not be downloaded ($_). Check the connection, and try again."
        }
    }
    # A Python of its own outlasts the system's upgrades, and has Tk for the menus' windows.
    & $uv python install --no-bin --no-registry 3.13
    if (-not $?) { 'Looking for a Python on this computer instead.' }
    $environment = Join-Path $folder 'environment'
    Invoke-Step $uv @('venv', '--quiet', '--clear', '--no-project', '--python', '>=3.11,<3.14', $environment)
    Invoke-Step $uv @('pip', 'install', '--quiet', '--no-deps', '--reinstall', '--python', $python, $source)
}

Invoke-Step $python (@('-I', '-m', 'nextcut.installer', $uv, $source) + $options)
# Python cannot delete itself on Windows, so it leaves this mark when it has removed nextcut.
if (Test-Path -LiteralPath (Join-Path $folder 'removed')) {
    # Remove-Item fails on the junction that uv makes to its Python.
    Get-ChildItem -LiteralPath (Join-Path $folder 'python') -Attributes ReparsePoint -ErrorAction SilentlyContinue |
        ForEach-Object { $_.Delete() }
    Remove-Item -LiteralPath $folder -Recurse -Force
}
