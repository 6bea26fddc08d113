"""Real models: any server that speaks the OpenAI chat API."""

from verifier_lab.agents.cast import Cast
from verifier_lab.agents.loop import AgentLoop
from verifier_lab.agents.model import Model, Piece, Scripted, Turn
from verifier_lab.agents.policy import Call, Reply
from verifier_lab.models.endpoint import Endpoint

__all__ = ["AgentLoop", "Call", "Cast", "Endpoint", "Model", "Piece", "Reply", "Scripted", "Turn"]
