#!/usr/bin/env node
// Takes a few of the probe's orders, and does them as Node programs do: in its pool of threads.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFile, unlink } from 'node:fs/promises';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';

const actions = {
	exit: (status) => process.exit(Number(status)),
	read: readFile,
	unlink,
	exec: (program, ...words) => promisify(execFile)(program, words),
	async connect(address, port) {
		const socket = connect(Number(port), address);
		await once(socket, 'connect');
		socket.destroy();
	},
};

for await (const line of createInterface({ input: process.stdin })) {
	const [action, ...words] = line.split('\t');
	if (action === 'pid') console.log(String(process.pid));
	else console.log(await actions[action](...words).then(() => 'ok', (error) => error.code));
}
