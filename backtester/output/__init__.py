"""Saved folders: whole or not at all, and never over files that someone else made."""

from backtester.output.files import plain, save_files, without_guards
from backtester.output.folders import require_writable, staged_folder

__all__ = ["plain", "require_writable", "save_files", "staged_folder", "without_guards"]
