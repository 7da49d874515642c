#!/bin/sh
# Stands in for Godot. A test says in ON_VERSION, ON_IMPORT and ON_PLAY what else it does.
case "$*" in
  --version*) eval "$ON_VERSION"; echo 4.6.stable ;;
  --help*) echo "  --import" ;;
  *--import) echo >> "$NOTES/imports"; eval "$ON_IMPORT" ;;
  *) eval "$ON_PLAY"; exit 1 ;;
esac
