"""The server's settings: variables, and the settings file of per-repository rules."""

from app.settings.errors import NoAppYet, SettingsError
from app.settings.loading import load_settings, load_site
from app.settings.model import Settings, Site

__all__ = ["NoAppYet", "Settings", "SettingsError", "Site", "load_settings", "load_site"]
