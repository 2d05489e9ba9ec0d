"""The audit of another implementation's risks: a verdict, and the mistake behind a failure."""

from jointrisk.validation.audit.judging import judge
from jointrisk.validation.audit.layout import as_text
from jointrisk.validation.audit.records import Audit
from jointrisk.validation.audit.running import Options, run_audit

__all__ = ["Audit", "Options", "as_text", "judge", "run_audit"]
