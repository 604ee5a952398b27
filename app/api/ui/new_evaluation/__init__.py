"""The pages that start an evaluation."""

from app.api.ui.new_evaluation.routes import router

__all__ = ["router"]
