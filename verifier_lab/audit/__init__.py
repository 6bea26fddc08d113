"""Did the checker see anything that the worker had not? An audit says what was looked at, never that it was enough."""

from verifier_lab.audit.auditing import Audit, audit, totals
from verifier_lab.audit.judging import AuditedCall, Judge
from verifier_lab.audit.pairs import HOW_CHOSEN

__all__ = ["HOW_CHOSEN", "Audit", "AuditedCall", "Judge", "audit", "totals"]
