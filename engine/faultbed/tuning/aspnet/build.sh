#!/bin/sh
# Builds a copy, because dotnet writes obj/ beside the project.
set -eu
mkdir -p "$WORK/aspnet-source" "$WORK/dotnet-home"
cp -R "$(dirname "$0")/." "$WORK/aspnet-source"
cd "$WORK/aspnet-source"
export HOME="$WORK/dotnet-home" DOTNET_CLI_HOME="$WORK/dotnet-home" TMPDIR="$WORK/dotnet-home"
export DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false
export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=true
exec dotnet build --configuration Release --disable-build-servers --output "$WORK/aspnet"
