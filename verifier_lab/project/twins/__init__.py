"""Cases from a project's own code: a real change, and the same change with one defect that its tests prove."""
