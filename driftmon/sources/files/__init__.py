"""Files, on disk or on S3, as a source. While none of them changes, neither NumPy nor pyarrow is imported."""

from driftmon.sources.files.source import Files

__all__ = ["Files"]
