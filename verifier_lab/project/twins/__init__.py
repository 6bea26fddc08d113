"""Cases from a project's own history: a real commit, and the same commit with one defect that its tests prove."""
