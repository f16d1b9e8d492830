// The tool that turnproof's model calls. It is at work for as long as it waits for its URL.
// Give it to your agent as `probe`, with the string `url`, and have it ask for approval as your
// own tools do. Pass it the abort signal that they get.
export async function probe(url: string, signal?: AbortSignal): Promise<string> {
  const { port, pathname } = new URL(url)
  return (await fetch(`http://127.0.0.1:${port}${pathname}`, { signal })).text()
}
