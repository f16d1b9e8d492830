"""The client of the route that the AI SDK's `useChat` calls."""
