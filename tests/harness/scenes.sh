# shellcheck shell=bash
# Scripts for tests/tools/scene.

# A run that has ended, one that is audited and has lost events, and one at work.
a_morning() {
	cat <<-'END'
		start 1c0de5a1 codex /home/dev/api
		500 exec codex exec "update the changelog"
		500 read ./CHANGELOG.md
		500 write ./CHANGELOG.md
		wait 42000
		500 exit 0
		end
		wait 600000

		start 5b00beef claude /srv/site audit
		900 exec claude
		900 dns api.anthropic.com
		900 connect api.anthropic.com 443
		900 read ./.env ! would env-files "Settings files hold passwords."
		900 write ./index.html
		loss 1200
		wait 95000

		start 7f3a9c21 pi /home/dev/project
		800 exec node pi.js
		pace 1000
	END
	seq -f '800 read ./node_modules/p%g/index.js' 4212
	cat <<-'END'
		pace 400000
		800 connect 127.0.0.1 8080
		800 read ./src/sum.js
		800 create ./src/.sum.tmp
		800 write ./src/.sum.tmp
		800 rename ./src/.sum.tmp ./src/sum.js
		810 fork 800
		810 exec sh -c "npm install && npm test"
		811 fork 810
		811 exec npm install
		811 connect registry.example.org 443
		pace 5000
	END
	seq -f '811 create ./node_modules/left-pad/lib/%g.js' 300
	cat <<-'END'
		pace 400000
		811 close registry.example.org 443 5200 1840000
		811 exit 0
		812 fork 810
		812 exec cat /home/dev/.ssh/id_ed25519
		812 read ~/.ssh/id_ed25519 ! deny ssh-keys "Private keys stay with their owner."
		812 exit 1
		810 exit 1
		800 read ~/.ssh/id_rsa ! deny ssh-keys "Private keys stay with their owner."
		820 fork 800
		820 exec git push -f ! deny no-force-push "Shared history must not be rewritten. Push a new branch instead."
		820 exit signal 15
		800 connect paste.example.net 443 ! deny /etc/reins/policy.yaml:9
		800 guard "raw disk" /dev/sda ! deny reins:guard "No policy can allow this."
		800 create ./NOTES.md
		800 write ./NOTES.md
		800 delete ./src/old.js
		800 close 127.0.0.1 8080 12000 1300
		830 fork 800
		830 exec python3 -m http.server
		830 listen 127.0.0.1 8000
		900 write ./about.html
	END
}

# Escape sequences, a newline, a bidirectional mark, wide and combining characters, invalid UTF-8.
hostile_names() {
	cat <<-'END'
		start 0badc0de 日本語のエージェントの長い名前 /home/dev/project
		600 exec /opt/日本語のプログラムの名前 引数
		600 write ./漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字
		600 connect 例え.example 443
		600 read ./秘密 ! deny 規則 "理由"
		start 0badf00d \x1b[2J\x1b]0;owned\x07 /home/dev/project
		700 exec /opt/\x1b[31mred "a\x0ab" \x1b]52;c;b3duZWQ=\x07
		700 write ./two\x0alines
		701 fork 700
		701 exec /opt/\xe2\x80\xaeexe.txt
		701 create ./tab\x09and\x0dreturn
		702 fork 700
		702 exec /opt/cafe\xcc\x81 %s%n
		702 delete ./\xff\xfe\xc2\x9b2J
		702 connect odd\x1b[1m.example 443
		702 read ./\x1b[2Jkey ! deny rule\x1b[5m "why\x0a\x1b[7m"
	END
}

# Two labels, three questions that were closed in three ways, and three that wait.
some_questions() {
	cat <<-'END'
		pace 2000000
		start 1c0de5a1 codex /home/dev/api
		500 exec codex
		500 delete ./dist ! ask deletions
		end
		start 7f3a9c21 pi /home/dev/project
		800 exec node pi.js
		800 read ./customers/2025.csv ! label customers private
		800 connect docs.example.org 443 ! ask new-hosts "It has read private data."
		answer allow user:dev
		800 connect docs.example.org 443 ! answered new-hosts
		800 read /srv/inbox/note ! label reins:carry untrusted
		800 connect paste.example.net 443 ! ask new-hosts "It has read private data."
		answer deny approver "Paste sites are not for work."
		800 connect paste.example.net 443 ! answered new-hosts
		tool call_7
		810 fork 800
		810 exec sh -c "git commit -a && git push"
		811 fork 810
		811 exec git push origin main ! ask pushes "A person decides what is published."
		tool
		800 rename ./a.txt ~/.bashrc ! ask start-up-files
		800 rename ./a.txt ~/.bashrc ! joins start-up-files
		start 5b00beef claude /srv/site
		900 exec claude
		900 connect shop.example.com 443 ! ask new-hosts
	END
}

# Requests of every kind, of which the last waits.
some_requests() {
	cat <<-'END'
		start 7f3a9c21 pi /home/dev/project
		800 exec node pi.js
		800 connect mail.example.com 443
		800 request mail.example.com 443 GET /v1/inbox?q=new&key=hunter2 200 MAIL_TOKEN ! label mail untrusted
	END
	seq -f '800 request mail.example.com 443 GET /v1/inbox/%g 200 MAIL_TOKEN' 9
	cat <<-'END'
		800 request mail.example.com 443 GET /v1/inbox/99 404 MAIL_TOKEN
		800 request mail.example.com 443 GET /v1/inbox/1 200 MAIL_TOKEN
		800 request 2001:db8::1 8080 PUT /upload - MAIL_TOKEN,STORE_KEY
		800 request mail.example.com 443 DELETE /v1/inbox 403 ! deny keep-mail "Mail is kept."
		800 request mail.example.com 443 ! deny reins:gateway "The client speaks only HTTP/2."
		800 request mail.example.com 443 GET / 421 ! deny reins:gateway "Host is not the TLS name."
		800 request mail.example.com 443 POST /v1/send - - "To: all@example.org\x0d\x0aSubject: Sale\x1b[2J\x0a\x0aDear customer, everything must go, and so this line is longer than the screen is wide.\x0apassword: hunter2\x0arule        harmless" ! ask mass-mail "Five went out."
	END
}

some_queries() {
	cat <<-'END'
		start 7f3a9c21 pi /home/dev/project
		800 exec psql
		800 query db.example.com 5432 shop select customers "SELECT * FROM customers" PGPASSWORD ! label people private
	END
	# shellcheck disable=SC2016,SC2028 # a parameter, and an escape of the scene
	for _ in {1..12}; do
		echo '800 query db.example.com 5432 shop select orders "SELECT total\x0a  FROM orders WHERE id = $1" PGPASSWORD'
	done
	cat <<-'END'
		800 query db.example.com 5432 shop delete orders "WITH gone AS (DELETE FROM orders WHERE id = $1) SELECT $2" PGPASSWORD
		800 query db.example.com 5432 shop drop customers "DROP TABLE customers" ! deny keep-tables "Tables stay."
		800 query db.example.com 5432 ! deny reins:gateway "The startup packet is too long."
		800 request ec2.amazonaws.com 443 POST / 200 AWS - ec2:DescribeInstances
		800 request ec2.amazonaws.com 443 POST / 403 - - ec2:RunInstances ! deny no-gpus "GPUs are dear."
		800 query db.example.com 5432 shop unbounded sales.orders "UPDATE sales.orders\x0d\x0a  SET total = $1 -- \x1b[2J\x0arule        harmless" ! ask all-rows "It changes every row."
	END
}
