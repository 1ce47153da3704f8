# shellcheck shell=bash
# Random file operations by an agent and a person at once, undone by the kernel's own events.
# tests/unit/undo_random.c has many more seeds, with events that it makes up.
# kernels: 6.12

# is_tree FOLDER DESCRIPTION
is_tree() {
	churn describe 0 "$1" >"$CASE/actual"
	cmp -s "$2" "$CASE/actual" || fail "$1 is not as $2: $(diff "$2" "$CASE/actual" || true)"
}

churn_and_undo() {
	local seed=$1 root=$WORK/tree$1 twin=$WORK/twin$1 round job to from
	as_dev churn populate "$seed" "$root"
	as_dev churn populate "$seed" "$twin"
	mkfifo "$CASE/$seed".{in,out}
	cd "$root" || return
	reins run --undo --user dev --name "job$seed" -- churn agent "$seed" "$root" \
		<"$CASE/$seed.in" >"$CASE/$seed.out" 2>>"$LOGS/test" &
	job=$!
	cd "$WORK" || return
	exec {to}>"$CASE/$seed.in" {from}<"$CASE/$seed.out"
	for round in 1 2; do
		echo >&"$to"
		read -r -u "$from"
		as_dev churn person "$seed$round" "$root" "$twin"
		read -r -u "$from"
		# This takes a checkpoint too. The next raid may take the person's files.
		exits 2 reins undo "job$seed"
		contains "$ERR" "is running"
	done
	((seed % 2)) || exits 0 reins pause "job$seed"
	((seed % 2 == 0)) || end_churn

	churn describe 0 "$root" >"$CASE/before"
	churn describe 0 "$twin" >"$CASE/person"
	not cmp -s "$CASE/before" "$CASE/person"
	exits 0 reins undo "job$seed"
	is_tree "$root" "$CASE/person"
	same "$(find "$root" ! -user dev)" ''
	exits 0 reins undo "job$seed" --redo
	is_tree "$root" "$CASE/before"

	((seed % 2)) || exits 0 reins resume "job$seed"
	((seed % 2)) || end_churn
}

end_churn() {
	exec {to}>&- {from}<&-
	wait "$job"
}

# Those with an even seed are undone while they are paused.
test_an_undo_leaves_only_the_persons_changes_and_a_redo_brings_all_back() {
	local seed
	cp "$BUILD/tests/tools/churn" /scratch/bin
	chown dev "$WORK"
	for seed in 1 2; do
		churn_and_undo "$seed"
	done
}
