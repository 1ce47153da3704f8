// @ts-check
// fetch.mjs URL...: prints each response, to Node's own fetch with the key in $API_KEY.
for (const url of process.argv.slice(2)) {
  const headers = { authorization: `Bearer ${process.env.API_KEY}` };
  process.stdout.write(await (await fetch(url, { headers })).text());
}
