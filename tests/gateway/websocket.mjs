// @ts-check
// websocket.mjs URL WORD...: prints each message that arrives, and replies with the next word.
const [url, ...words] = process.argv.slice(2);
const socket = new WebSocket(url, { headers: { authorization: `Bearer ${process.env.API_KEY}` } });

socket.onmessage = ({ data }) => {
  console.log(data);
  const word = words.shift();
  if (word) socket.send(word);
  else socket.close(1000);
};
socket.onclose = ({ code }) => console.log(`closed with ${code}`);
