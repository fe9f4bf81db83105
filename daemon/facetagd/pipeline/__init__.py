"""The engine, and the stages that it runs."""
