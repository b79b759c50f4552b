"""Errors whose message is written for the user."""


class RetinaError(Exception):
    """Something that the user can mend; the message names the cause."""


class UnreadableFile(RetinaError):
    """An input that cannot be worked. The message never quotes the file's contents."""


class NotAnInput(UnreadableFile):
    """A sound file that holds nothing for this job, such as a DICOM report. A batch passes over it."""
