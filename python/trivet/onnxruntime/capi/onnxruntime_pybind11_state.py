"""ONNX Runtime's exceptions, under its names. Each is also a trivet.Error."""

# ruff: noqa: N818

from trivet import Error


class EPFail(Error):
    """Never raised: there is one provider."""


class Fail(Error):
    """Whatever has no class of its own."""


class InvalidArgument(Error):
    """An input or a name that does not suit the model."""


class InvalidGraph(Error):
    """Never raised: a bad graph is an InvalidProtobuf."""


class InvalidProtobuf(Error):
    """A file that is not a valid model."""


class NoSuchFile(Error):
    """A path at which there is no model."""


class NotImplemented(Error):
    """A valid model that Trivet does not run."""


class RuntimeException(Error):
    """Never raised: a run fails with InvalidArgument or Fail."""
