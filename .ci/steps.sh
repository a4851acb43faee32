# What the install scripts share. Each is run from the repository root, and a second run does only what has changed.

PYTHON=${PYTHON:-python$(cat .python-version)}

# need PACKAGE...: install the Debian packages that are missing.
need() {
    [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>&1 | sort -u)" = installed ] && return
    [ "$(id -u)" = 0 ] && sudo= || sudo=sudo
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
}

# once STAMP FUNCTION FILE...: run FUNCTION unless it last succeeded with these very files.
once() {
    stamp=$1 step=$2
    shift 2
    sum=$(cat "$@" | sha256sum)
    [ "$(cat "$stamp" 2>/dev/null)" = "$sum" ] && return
    "$step"
    echo "$sum" >"$stamp"
}

# conda_forge FOLDER ARGUMENT...: make an environment of conda-forge's packages, unless it is there.
conda_forge() {
    folder=$1
    shift
    [ -e "$folder/created" ] && return
    command -v micromamba >/dev/null || { echo "$0 needs micromamba on the PATH" >&2; exit 1; }
    rm -rf "$folder"
    micromamba create --quiet --yes --prefix "$PWD/$folder" --override-channels --channel conda-forge "$@"
    touch "$folder/created"
}
