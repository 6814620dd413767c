"""All that is trusted. Methods propose certificates, and these functions decide. See docs/checker.md."""

from vscheck.checker.certificate import Certificate, InvalidCertificate
from vscheck.checker.entailment import Entailment, check_entailment
from vscheck.checker.rules import Obligation
from vscheck.checker.verdicts import Ruling, check_statement

__all__ = [
    "Certificate",
    "Entailment",
    "InvalidCertificate",
    "Obligation",
    "Ruling",
    "check_entailment",
    "check_statement",
]
