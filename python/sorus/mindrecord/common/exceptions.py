"""The exceptions for wrong use of `mindrecord`. Trouble with a file or with rows is a RuntimeError."""

from sorus._compat.missing import missing_names


class MindRecordException(Exception):
    """The base of the others."""


class ParamValueError(MindRecordException):
    """An argument has a wrong value."""


class ParamTypeError(MindRecordException):
    """An argument has a wrong type."""


class MRMOpenError(MindRecordException):
    """A file cannot be created."""


class MRMOpenForAppendError(MindRecordException):
    """A file cannot take more rows."""


class MRMInvalidPageSizeError(MindRecordException):
    """A page size is out of range."""


class MRMInvalidHeaderSizeError(MindRecordException):
    """A header size is out of range."""


class MRMInvalidSchemaError(MindRecordException):
    """A schema is malformed."""


class MRMAddSchemaError(MindRecordException):
    """A schema came too late, or twice."""


class MRMGetMetaError(MindRecordException):
    """There is no schema yet."""


class MRMDefineIndexError(MindRecordException):
    """A field cannot be indexed."""


class MRMAddIndexError(MindRecordException):
    """An index came too late, or twice."""


class MRMDefineCategoryError(MindRecordException):
    """A field cannot group the rows."""


# Programs name these in `except` clauses.
MRMBuildSchemaError = MindRecordException
MRMCommitError = MindRecordException
MRMFetchDataError = MindRecordException
MRMGenerateIndexError = MindRecordException
MRMIndexGeneratorError = MindRecordException
MRMReadCategoryInfoError = MindRecordException
MRMSetHeaderError = MindRecordException
MRMUnsupportedSchemaError = MindRecordException
MRMValidateDataError = MindRecordException
MRMWriteDatasetError = MindRecordException

__all__ = [
    "MRMAddIndexError", "MRMAddSchemaError", "MRMBuildSchemaError", "MRMCommitError", "MRMDefineCategoryError",
    "MRMDefineIndexError", "MRMFetchDataError", "MRMGenerateIndexError", "MRMGetMetaError", "MRMIndexGeneratorError",
    "MRMInvalidHeaderSizeError", "MRMInvalidPageSizeError", "MRMInvalidSchemaError", "MRMOpenError",
    "MRMOpenForAppendError", "MRMReadCategoryInfoError", "MRMSetHeaderError", "MRMUnsupportedSchemaError",
    "MRMValidateDataError", "MRMWriteDatasetError", "MindRecordException", "ParamTypeError", "ParamValueError",
]  # fmt: skip
__getattr__ = missing_names(__name__)
