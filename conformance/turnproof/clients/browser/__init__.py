"""What the clients share that stand for a web page: AG-UI's, and the AI SDK's."""
