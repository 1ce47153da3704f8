# shellcheck shell=bash
# The cost of real work. reset_NAME goes back to its start; do_NAME [WRAPPER...] does it, and prints the cost.

# shellcheck source=tests/agent/job.sh
source "$TOP/tests/agent/job.sh"

GIT_FILES=500 GIT_COMMITS=10
WORK_OUTPUT=/scratch/work.out

# rounds NAME [WRAPPER...]: prints the mean, and the highest less the lowest in hundredths of a percent.
rounds() {
	local round
	for ((round = 0; round < ROUNDS; round++)); do
		"reset_$1"
		"do_$1" "${@:2}" 2>"$WORK_OUTPUT" || { cat "$WORK_OUTPUT" >&2 && return 1; }
	done | awk 'NR == 1 || $1 < low { low = $1 } $1 > high { high = $1 } { sum += $1 }
		END { if (NR) printf "%.0f %.0f\n", sum / NR, (high - low) * NR / sum * 10000 }'
}

# The first round fills the page cache.
bare_rounds() {
	ROUNDS=1 rounds "$1" >/dev/null
	once "bare-$1" rounds "$1" >/dev/null
}

# start_cost NAME: of a run that does nothing, in that work's place.
start_cost() {
	local with without
	"reset_$1"
	with=$(busy reins run -- /usr/bin/true)
	without=$(busy /usr/bin/true)
	echo $((with - without))
}

work_heading() {
	heading work bare reins ratio target "the run's start and end" 'ratio without them' 'spread: bare, reins' events
}

# compare_work NAME TITLE PERCENT: sets FIRST_SEQ.
compare_work() {
	local result bare bare_spread cost spread start kinds spreads='one round'
	read -r bare bare_spread <"/scratch/figures/bare-$1"
	("reset_$1" && reins run -- true) # the daemon is warm
	FIRST_SEQ=$(status events)
	result=$(rounds "$1" reins run --name "$1" --)
	read -r cost spread <<<"$result"
	start=$(start_cost "$1")
	kinds=$(tally "$1" "$FIRST_SEQ" | awk '{ sum += $1; list = list (NR > 1 ? ", " : "") $0 } END { print sum ": " list }')
	[[ $kinds != *refused* ]] || fault "$1 was hindered"
	((ROUNDS == 1)) || spreads="$(decimal "$bare_spread" 2)%, $(decimal "$spread" 2)%"
	[[ -e /scratch/figures/heading ]] || once heading work_heading
	row "$2" "$(millions "$bare")" "$(millions "$cost")" "$(ratio "$cost" "$bare")" \
		"$(ratio_target "$2" "$cost" "$bare" "$3")" "$(millions "$start")" "$(ratio $((cost - start)) "$bare")" \
		"$spreads" "$kinds"
}

reset_agent() {
	prepare_job
}

# The model's work is not counted, since a real one is elsewhere.
do_agent() {
	run_pi busy -x "$(</scratch/model.pid)" "$@" && grep -q '1 test passed' "$WORK_OUTPUT"
}

before_agent() {
	start_servers pi >/dev/null
	echo "$SERVERS" >/scratch/model.pid
	bare_rounds agent
}

measure_agent() {
	compare_work agent 'pi fixes a bug' 102
	expect_events agent 1 agent mean.js --op write --from "$FIRST_SEQ"
	expect_events agent 1 agent 'node check.js' --op exec --from "$FIRST_SEQ"
	kill "$(</scratch/model.pid)"
}

reset_build() {
	cd /scratch/build && rm -f base/*.o libbase.a
}

do_build() {
	busy "$@" make -s
}

before_build() {
	mkdir -p /scratch/build/base
	cp "$TOP"/userspace/base/{*.h,{buffer,descriptors,error,escape,file,format,memory,mounts,table}.c} /scratch/build/base
	cat >/scratch/build/Makefile <<-'END'
		CC = gcc
		CFLAGS = -O2 -std=gnu11 -D_GNU_SOURCE -iquote .
		libbase.a: $(patsubst %.c,%.o,$(wildcard base/*.c)); $(AR) rcs $@ $^
	END
	bare_rounds build
}

measure_build() {
	local sources=(/scratch/build/base/*.c)
	compare_work build "make and gcc build ${#sources[@]} files" 102
	expect_events build "${#sources[@]}" build /cc1 --op exec --from "$FIRST_SEQ"
	expect_events build "${#sources[@]}" build .o --op create --path '/scratch/build/base/*.o' --from "$FIRST_SEQ"
}

reset_git() {
	cd /scratch && rm -rf clone && cp -a repository clone && cd clone && git update-index -q --refresh
}

do_git() {
	busy "$@" bash -e /scratch/commits
}

before_git() {
	local i
	git init -q -b main /scratch/repository
	cd /scratch/repository || return
	git config user.name dev
	git config user.email dev@example.com
	mkdir -p src/part{0..19}
	for ((i = 0; i < GIT_FILES; i++)); do
		echo "int value$i;" >"src/part$((i % 20))/file$i.c"
	done
	touch -d '1 hour ago' src/*/* # git reads a file again for as long as it is no older than the index
	git add .
	git commit -qm Start
	cat >/scratch/commits <<-END
		for ((i = 0; i < $GIT_COMMITS; i++)); do
			echo "int more;" >>src/part\$((i % 20))/file\$i.c
			git status
			git add -A
			git commit -m "Change \$i"
		done
	END
	bare_rounds git
}

measure_git() {
	local command
	compare_work git "git status, add and commit, $GIT_COMMITS times" 105
	for command in status add commit; do
		expect_events git "$GIT_COMMITS" git "git $command" --op exec --from "$FIRST_SEQ"
	done
	expect_events git "$GIT_COMMITS" git refs/heads/main --op rename --from "$FIRST_SEQ"
}
