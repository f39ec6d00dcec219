export class Refused extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

// EventSource cannot POST, so the stream is read by hand. Yields [event name, data].
export async function* ask(message, conversationId) {
  const response = await fetch("tick", {
    method: "POST",
    headers: { "content-type": "application/json", accept: "text/event-stream" },
    body: JSON.stringify({ message, conversation_id: conversationId }),
  });
  if (!response.ok) throw new Refused((await response.json()).error);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const blocks = (pending + read.value).split("\n\n");
    pending = blocks.pop();
    for (const block of blocks) {
      const event = block.match(/^event: (\w+)\ndata: (.*)$/s);
      if (event) yield [event[1], JSON.parse(event[2])];
    }
  }
}
