"""A run with its past and its data, as one file that opens on any install."""

from backprop_playground.app.projects.project import export_project, import_project

PROJECT_SUFFIX = ".backprop"
PROJECT_MEDIA_TYPE = "application/zip"

__all__ = ["PROJECT_MEDIA_TYPE", "PROJECT_SUFFIX", "export_project", "import_project"]
