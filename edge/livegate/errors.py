"""Errors whose message is written for the user. The command line prints them without a traceback."""


class LivegateError(Exception):
    pass


class ImageError(LivegateError, ValueError):
    """A picture, video or pixel array that cannot be used."""


class BundleError(LivegateError, ValueError):
    """A model bundle that is missing, damaged or too new."""


class DataError(LivegateError, ValueError):
    """A data set, manifest, recipe or training run that cannot be used."""


class MemberError(LivegateError, ValueError):
    """A member, a photo of one, or the members' file, that cannot be used."""


class ConfigError(LivegateError, ValueError):
    """A configuration that cannot be used, or is not safe."""


class DeviceError(LivegateError):
    """A camera, pin or thread that does not work."""


class DoorFailedError(LivegateError):
    """A door that was running and cannot go on. Unlike the others, a restart may cure it."""
