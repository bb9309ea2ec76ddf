from django.urls.converters import PathConverter


class FileName(PathConverter):
    """Unlike `path`, it takes a line break, which a file's name may hold."""

    regex = r"[\s\S]+"
