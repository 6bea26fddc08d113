"""Which reviews deserve a look, and what to change. An audit says what was looked at, never that it was enough."""

from verifier_lab.audit.auditing import Audit, audit, headline, other_subagents, totals, urgency
from verifier_lab.audit.auditor import AuditedCall, Auditor
from verifier_lab.audit.concerns import Concern
from verifier_lab.audit.pairs import HOW_CHOSEN

__all__ = [
    "HOW_CHOSEN",
    "Audit",
    "AuditedCall",
    "Auditor",
    "Concern",
    "audit",
    "headline",
    "other_subagents",
    "totals",
    "urgency",
]
