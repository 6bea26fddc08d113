"""Verifier Lab: where should the check on an agent's work live?"""
