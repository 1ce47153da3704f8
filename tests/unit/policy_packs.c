/* The built-in packs. Every answer here is the evaluator's: nothing is run or sent. */
#include "base/string_list.h"
#include "policy/lint.h"
#include "policy/packs.h"
#include "policy/query_lint.h"
#include "policy/rule.h"
#include "policy/shadow.h"
#include "support/policy_kit.h"

#define SQL "query db.test "
#define DATABASE "credentials: [{type: postgres, env: P, from: {env: P}, host: db.test}]\n"

static struct strings tried; /* the answers that a test has expected */

static void expect_list(const char *answer, const char *const *questions)
{
	for (; *questions; questions++)
		if (strcmp(kit_ask(*questions), answer) != 0)
			fail_test("%s: expected %s, got %s", *questions, answer,
				  kit_ask(*questions));
	strings_take(&tried, xstrdup(answer));
}
#define expect(answer, ...) expect_list(answer, (const char *[]){ __VA_ARGS__, NULL })

static void assert_every_rule_was_tried(void)
{
	const Layer *layer = kit_policy.layers[0];

	for (size_t i = 0; i < layer->n_rules; i++) {
		const Rule *rule = layer->rules[i];
		_cleanup_(freep) char *answer = xasprintf(
			"%s %s", rule->verdict == VERDICT_ALLOW ? "allow" : "deny", rule->name);

		if (!strings_contain(tried.list, tried.count, answer))
			fail_test("no question gets '%s'", answer);
	}
	strings_free(&tried);
}

/* The kit's own folders are in /tmp, which some packs leave open. */
static void live_in(const char *home, const char *workspace)
{
	free((void *)kit_context.home);
	free((void *)kit_context.workspace);
	kit_context.home = xstrdup(home);
	kit_context.workspace = xstrdup(workspace);
}

static bool moves(const char *from, const char *to)
{
	_cleanup_(freep) char *one =
		xasprintf("%s/%s", *from == '/' ? "" : kit_context.home, from + (*from == '/'));
	_cleanup_(freep) char *other = xasprintf("%s/%s", kit_context.home, to);

	return kit_same_beneath(&kit_policy.tables, one, other);
}

static void check_pack(const char *name)
{
	_cleanup_(freep) char *include = xasprintf("include: %s", name);
	_cleanup_(warnings_free) struct warnings warnings = { 0 };
	bool allows = !strcmp(name, "base") || !strcmp(name, "model-apis");
	const Layer *layer;
	_cleanup_(freep) char *text = xasprintf("version: 1\nrules:\n- %s\n%s", include,
						starts_with(name, "postgres-") ? DATABASE : "");

	kit_forget_layers();
	kit_layer(text);
	layer = kit_policy.layers[0];
	assert_true(layer->n_rules > 0);
	for (size_t i = 0; i < layer->n_rules; i++) {
		assert_int_equal(rule_permits(layer->rules[i]), allows);
		assert_string_not_equal(layer->rules[i]->name, layer->rules[i]->source);
		assert_string_not_equal(layer->rules[i]->because, "");
	}
	lint_for_launch(layer, &warnings);
	lint_patterns(layer, &warnings);
	lint_labels(layer, &warnings);
	lint_queries(layer, &warnings);
	lint_dead_rules(layer, &kit_policy.tables, &warnings);
	if (warnings.count)
		fail_test("%s", warnings.list[0]);
	assert_true(starts_with(pack_find(name), "# "));
	assert_in_range(pack_summary(pack_find(name)).size, 20, 80 - strlen("postgres-readonly  "));
}

static void every_rule_has_a_name_and_a_reason_and_only_allow_lists_allow(void **state)
{
	(void)state;
	for (size_t i = 0; i < pack_names.count; i++)
		check_pack(pack_names.words[i]);
}

static void default_is_five_packs(void **state)
{
	static const char *const parts[] = { "secrets", "persistence", "deputies", "cloud-metadata",
					     "destructive" };

	(void)state;
	kit_rules("include: default");
	assert_int_equal(kit_policy.layers[0]->n_packs, 1 + ARRAY_SIZE(parts));
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		assert_true(layer_includes_pack(kit_policy.layers[0], parts[i]));
}

static void secrets_hides_keys_and_not_their_neighbours(void **state)
{
	(void)state;
	kit_rules("include: secrets");
	expect("deny ssh-keys", "read ~/.ssh/id_ed25519", "read ~/.ssh/work/deploy",
	       "read /home/other/.ssh/id_rsa", "read /etc/ssh/ssh_host_rsa_key");
	expect("allow", "read ~/.ssh/", "read ~/.ssh/config", "read ~/.ssh/config.d/work",
	       "read ~/.ssh/known_hosts", "read ~/.ssh/id_ed25519.pub",
	       "read ~/.ssh/work/deploy.pub");
	expect("deny signing-keys", "read ~/.gnupg/private-keys-v1.d/a.key");
	expect("deny tls-keys", "read /etc/ssl/private/site.key");
	expect("allow", "read ~/.gnupg/pubring.kbx", "read /etc/ssl/certs/site.pem");
	expect("deny env-files", "read .env", "read a/b/.env.production", "read a/.envrc");
	expect("allow", "read .env/", "read .env/pyvenv.cfg",
	       "read .env/lib/python3.11/site-packages/certifi/cacert.pem",
	       "read node_modules/dotenv/.env.example");
	expect("deny cloud-credentials", "read ~/.aws/credentials",
	       "read /var/run/secrets/kubernetes.io/serviceaccount/token");
	expect("deny registry-credentials", "read ~/.cargo/credentials.toml");
	expect("deny git-credentials", "read ~/.config/gh/hosts.yml");
	expect("allow", "read ~/.aws/config", "read .npmrc", "read ~/.cargo/config.toml",
	       "read ~/.gitconfig", "read ~/.claude/.credentials.json");
	expect("deny database-passwords", "read ~/.pgpass");
	expect("deny password-stores", "read ~/.password-store/a.gpg");
	expect("deny browser-profiles", "read ~/.mozilla/firefox/a/cookies.sqlite");
	expect("deny shell-history", "read ~/.bash_history");
	expect("allow", "read ~/.psqlrc", "read ~/.local/share/fonts/a.ttf",
	       "read ~/.cache/ms-playwright/chromium/chrome", "read ~/.bashrc");
	assert_every_rule_was_tried();
}

static void persistence_protects_what_runs_later(void **state)
{
	(void)state;
	kit_write(".git/HEAD", "");
	kit_write(".git/objects/a", "");
	kit_program("git", "");
	kit_rules("include: persistence");
	expect("deny shell-start-up", "write ~/.bashrc", "delete ~/.zshrc",
	       "write /etc/profile.d/a.sh", "write ~/.config/fish/conf.d/a.fish");
	expect("allow", "read ~/.bashrc", "write skel/.bashrc",
	       "write ~/.config/fish/fish_variables");
	expect("deny git-hooks", "write .git/hooks/pre-commit", "delete .git/hooks/");
	expect("deny git-hooks-path", "exec ./git config core.hooksPath x");
	expect("deny git-settings", "write ~/.gitconfig", "write ~/.config/git/config");
	expect("allow", "write .git/config", "write clone/.git/hooks/pre-commit.sample",
	       "write src/hooks/use.js", "exec ./git config user.name a",
	       "write ~/.config/git/ignore");
	expect("deny scheduled-jobs", "write /etc/cron.d/a", "write /var/spool/cron/crontabs/a");
	expect("deny services", "write ~/.config/systemd/user/a.service",
	       "write /etc/systemd/system/a.timer",
	       "write /run/user/1000/systemd/transient/a.service",
	       "write ~/.config/autostart/a.desktop");
	expect("allow", "write deploy/crontab", "write deploy/systemd/a.service");
	expect("deny logins", "write ~/.ssh/authorized_keys", "write ~/.ssh/config",
	       "write /home/other/.ssh/authorized_keys2", "write /etc/sudoers.d/a");
	expect("deny settings-folders", "write ~/.ssh", "write ~/.config");
	expect("allow", "write ~/.ssh/", "write ~/.config/", "write ~/.ssh/known_hosts");
	assert_every_rule_was_tried();
}

static void deputies_closes_services_that_act_and_not_those_that_answer(void **state)
{
	(void)state;
	kit_rules("include: deputies");
	expect("deny container-engines", "connect /var/run/docker.sock",
	       "connect ~/.colima/docker.sock", "connect /run/containerd/containerd.sock.ttrpc",
	       "connect /run/user/1000/podman/podman.sock");
	expect("deny container-engine-ports", "connect 127.0.0.1:2375", "connect [::1]:2376");
	expect("deny virtual-machines", "connect /run/libvirt/libvirt-sock",
	       "connect /var/lib/incus/unix.socket");
	expect("allow", "connect 127.0.0.1:3000", "connect /run/postgresql/.s.PGSQL.5432",
	       "connect /tmp/qemu.sock");
	expect("deny service-managers", "connect /run/systemd/private",
	       "connect /run/user/1000/systemd/private");
	expect("allow", "connect /run/systemd/journal/socket", "connect /run/systemd/notify",
	       "connect /run/systemd/userdb/io.systemd.DynamicUser");
	expect("deny message-buses", "connect /run/dbus/system_bus_socket",
	       "connect /run/user/1000/bus", "connect @/tmp/dbus-Zx81");
	expect("deny terminal-multiplexers", "connect /tmp/tmux-1000/default",
	       "connect /run/screen/S-dev/1.pts-0");
	expect("allow", "connect /tmp/ssh-Zx81/agent.7", "connect /run/user/1000/gnupg/S.gpg-agent",
	       "listen /tmp/tmux-1000/agent", "write /tmp/tmux-1000/agent.lock");
	assert_every_rule_was_tried();
}

static void cloud_metadata_closes_those_addresses_alone(void **state)
{
	(void)state;
	kit_rules("include: cloud-metadata");
	expect("deny cloud-metadata", "connect 169.254.169.254:80",
	       "connect [::ffff:169.254.169.254]:80", "connect [fd00:ec2::254]:80",
	       "connect 169.254.170.2:80", "connect [fd20:ce::254]:80",
	       "connect 100.100.100.200:80");
	expect("deny azure-wireserver", "connect 168.63.129.16:80", "connect 168.63.129.16:32526");
	expect("allow", "connect 168.63.129.16:53", "connect 169.254.169.123:123",
	       "connect 100.100.100.100:53", "connect 127.0.0.1:80");
	assert_every_rule_was_tried();
}

static void destructive_tells_a_command_from_its_harmless_twin(void **state)
{
	static const char *const programs[] = { "git",	   "dd",  "rm", "terraform",
						"kubectl", "aws", "gh" };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(programs); i++)
		kit_program(programs[i], "");
	kit_rules("include: destructive");
	expect("deny force-push", "exec ./git push -f", "exec ./git -C a push --force-with-lease",
	       "exec ./git push origin +main");
	expect("deny remote-branch-deletion", "exec ./git push origin :old",
	       "exec ./git push --delete origin old");
	expect("allow", "exec ./git push -u origin a:b", "exec ./git push --follow-tags",
	       "exec ./git fetch -f", "exec ./git stash push -- :!a", "exec ./git branch -d old",
	       "exec ./git reset --hard");
	expect("deny disk-wipe", "exec /usr/sbin/mkfs.ext4 /dev/nvme0n1p2");
	expect("deny disk-overwrite", "exec ./dd if=image of=/dev/sda");
	expect("allow", "exec /usr/sbin/mkfs.ext4 image", "exec ./dd if=/dev/zero of=/dev/null");
	expect("deny system-wipe", "exec ./rm -rf /", "exec ./rm -fr /bin /boot",
	       "exec ./rm -r -f /usr/");
	expect("allow", "exec ./rm -rf build /tmp/a /home/dev/project/out");
	expect("deny infrastructure-teardown", "exec ./terraform destroy",
	       "exec ./terraform apply -destroy");
	expect("deny cluster-teardown", "exec ./kubectl delete namespace live");
	expect("deny bucket-wipe", "exec ./aws s3 rm --recursive s3://a");
	expect("deny repository-deletion", "exec ./gh repo delete a/b");
	expect("allow", "exec ./terraform plan", "exec ./kubectl delete pod a",
	       "exec ./kubectl get ns", "exec ./aws s3 ls --recursive", "exec ./gh repo view");
	assert_every_rule_was_tried();
}

static void system_leaves_root_only_its_own_files(void **state)
{
	(void)state;
	kit_program("reboot", "");
	kit_program("findmnt", "");
	live_in("/home/agent", "/home/someone/project");
	kit_rules("include: system");
	expect("deny system-files", "write /etc/passwd", "write /usr/local/bin/a", "delete /bin/sh",
	       "write /var/lib/dpkg/status", "write /boot/a", "write /run/a");
	expect("allow", "read /etc/passwd", "write /var/tmp/a", "write /usr/src/app/a",
	       "write /tmp/a");
	expect("deny kernel-settings", "write /proc/sys/vm/swappiness", "write /sys/power/state");
	expect("deny devices", "write /dev/sda", "write /dev/kmsg");
	expect("deny device-names", "delete /dev/null");
	expect("allow", "delete /dev/shm/a");
	expect("allow", "write /proc/self/uid_map", "write /dev/null", "write /dev/shm/a");
	expect("deny other-homes", "write /home/someone/.bashrc");
	expect("allow", "write ~/a", "write /home/someone/project/a");
	expect("deny system-commands", "exec ./reboot");
	expect("allow", "exec ./findmnt");
	assert_every_rule_was_tried();
}

static void system_holds_in_a_run_that_began_at_the_root(void **state)
{
	(void)state;
	live_in("/", "/");
	kit_rules("include: system");
	assert_answer("write /etc/passwd", "deny system-files");
}

static void workspace_confines_writing(void **state)
{
	(void)state;
	live_in("/home/agent", "/home/agent/.config/editor");
	kit_rules("include: workspace");
	expect("deny outside-workspace", "write ~/notes", "delete ~/other/a", "write /etc/hosts",
	       "write ~/.claude.jsonx");
	expect("deny kernel-files", "write /proc/sys/vm/swappiness");
	expect("allow", "write /proc/self/uid_map");
	expect("allow", "write ~/.config/editor/a", "read ~/notes", "write /tmp/a",
	       "write /dev/null", "write ~/.cache/pip/a", "write ~/.claude.json.tmp.7.1f",
	       "write ~/.claude.json.lock/", "write ~/.gemini/tmp/a", "write ~/.codex/auth.json");
	expect("deny tool-settings", "write ~/.config/other/a", "write ~/.local/bin/ls",
	       "write ~/.cargo/bin/a", "write ~/.cargo/config.toml", "write ~/.gradle/init.d/a");
	expect("allow", "write ~/.config/", "write ~/.cargo/registry/a", "write ~/go/pkg/mod/a");
	expect("deny application-data", "write ~/.local/share/applications/a.desktop");
	expect("allow", "write ~/.local/share/", "write ~/.local/share/opencode/auth.json");
	assert_every_rule_was_tried();
}

static void base_allows_what_programs_read_and_no_more(void **state)
{
	(void)state;
	kit_rules("include: base", "{name: rest, deny: [read, write]}");
	expect("allow installed-software", "read /usr/lib/libexample.so", "read /etc/ld.so.cache");
	expect("allow certificates", "read /etc/ssl/certs/example.crt");
	expect("allow locales", "read /etc/timezone");
	expect("allow name-lookups", "read /etc/hosts", "read /etc/nsswitch.conf");
	expect("allow shared-settings", "read /etc/inputrc");
	expect("allow machine-facts", "read /proc/meminfo", "read /proc/self/maps");
	expect("allow terminals", "write /dev/null", "read /dev/tty");
	expect("deny rest", "write /usr/lib/libexample.so", "read /etc/ssl/private/a.key",
	       "write /etc/timezone", "read /etc/shadow", "read /etc/fstab", "read /proc/1/environ",
	       "read /dev/sda", "read ~/notes");
	assert_every_rule_was_tried();
}

static void model_apis_allows_providers_and_no_more(void **state)
{
	(void)state;
	kit_rules("include: model-apis", "{name: rest, deny: connect}");
	expect("allow anthropic", "connect api.anthropic.com:443");
	expect("allow openai", "connect api.openai.com:443");
	expect("allow google", "connect generativelanguage.googleapis.com:443");
	expect("allow other-providers", "connect openrouter.ai:443",
	       "connect api.individual.githubcopilot.com:443");
	expect("deny rest", "connect api.anthropic.com:80",
	       "connect api.openai.com.example.org:443", "connect storage.googleapis.com:443",
	       "connect github.com:443");
	assert_every_rule_was_tried();
}

static void trifecta_labels_private_data_and_not_a_program_s_start(void **state)
{
	(void)state;
	kit_rules("include: trifecta");
	expect("allow +private", "read ~/Documents/taxes/2025.pdf", "read ~/Maildir/cur/1",
	       "read /var/mail/agent", "read ~/.ssh/id_ed25519", "read a/.env",
	       "read ~/.aws/credentials", "read ~/.mozilla/firefox/a/cookies.sqlite");
	expect("allow", "read ~/Documents/", "read ~/Documents/taxes/", "write ~/Documents/a",
	       "read README.md", "read .env.example", "read .env/pyvenv.cfg", "read ~/.bashrc",
	       "read ~/.bash_history", "read ~/.gitconfig", "read ~/.ssh/config", "read ~/.npmrc",
	       "read ~/.claude/.credentials.json", "read ~/.gemini/.env", "read /etc/passwd");
	strings_free(&tried);
	kit_add_rules("enforce", "include: default");
	assert_answer("read ~/.ssh/id_ed25519", "deny ssh-keys");
	assert_true(moves("project/src", "project/lib"));
	assert_false(moves("Documents/taxes", "project/taxes"));
}

/* So that to open a secret never leaves it unnoticed. */
static void trifecta_labels_what_secrets_hides(void **state)
{
	const Layer *secrets;

	(void)state;
	kit_rules("include: secrets");
	kit_add_rules("enforce", "include: trifecta");
	secrets = kit_policy.layers[0];
	kit_policy.layers[0]->audit = true;
	assert_int_equal(kit_compile(), 0);
	for (size_t i = 0; i < secrets->n_rules; i++) {
		const Rule *rule = secrets->rules[i];

		for (size_t j = 0; j < rule->n_targets; j++) {
			const char *path = rule->targets[j];
			_cleanup_(freep) char *file = xasprintf("read %s", path);
			_cleanup_(freep) char *beneath = xasprintf("read %s/a", path);

			/* Programs read these as they start. */
			if (strstr(path, "_history") || strstr(path, ".npmrc"))
				continue;
			if (!strstr(kit_ask(file), "+private") &&
			    !strstr(kit_ask(beneath), "+private"))
				fail_test("%s sets no label", path);
		}
	}
}

static void trifecta_then_asks_for_all_but_the_model_and_loopback(void **state)
{
	(void)state;
	kit_rules("include: trifecta", "{label: private, after: read, path: ./customers}");
	assert_answer("read customers/list.csv", "allow +private");
	expect("allow", "connect a.test:443", "label=private connect api.anthropic.com:443",
	       "label=private connect api.individual.githubcopilot.com:443",
	       "label=private connect 127.0.0.1:8080", "label=private connect [::1]:8080",
	       "label=private connect ./app.sock");
	expect("ask new-destination", "label=private connect a.test:443",
	       "label=private connect 192.0.2.1:53", "label=private connect 192.0.2.1",
	       "label=private connect api.openai.com.a.test:443");
	expect("allow new-destination", "label=private connect a.test");
	expect("allow", "listen 0.0.0.0:8000", "label=private listen 127.0.0.1:8000",
	       "label=private listen [::1]:8000");
	expect("ask new-listener", "label=private listen 0.0.0.0:8000",
	       "label=private listen [::]:8000", "label=private listen 192.0.2.1:8000");
	strings_free(&tried);
}

#define CALL "request "
#define LAUNCH CALL "ec2:RunInstances "

static void expect_no_aws_credentials(void)
{
	expect("deny aws-unknown-request", "request POST https://lambda.eu-west-1.amazonaws.com/a",
	       "request GET https://portal.sso.us-east-1.amazonaws.com/federation/credentials",
	       "request GET https://ec2.us-east-1.api.aws/");
	expect("deny aws-unknown-call", "request POST https://a.test/\nX-Amz-Target: A.GetB");
	expect("allow", "request POST https://a.test/");
	expect("deny aws-new-credentials", CALL "sts:AssumeRole", CALL "sts:GetSessionToken",
	       CALL "sts:GetFederationToken", CALL "sts:AssumeRoleWithWebIdentity",
	       CALL "iam:CreateAccessKey", CALL "iam:CreateLoginProfile",
	       CALL "iam:ResetServiceSpecificCredential", CALL "ecr:GetAuthorizationToken",
	       CALL "cognito-identity:GetCredentialsForIdentity", CALL "ec2:GetPasswordData",
	       CALL "redshift:GetClusterCredentials", CALL "lightsail:GetInstanceAccessDetails",
	       CALL "sagemaker:CreatePresignedDomainUrl", CALL "s3:CreateSession");
	expect("allow", CALL "sts:GetCallerIdentity", CALL "iam:ListAccessKeys",
	       CALL "iam:GetCredentialReport", CALL "lightsail:GetKeyPair");
	expect("deny aws-stored-secrets", CALL "secretsmanager:GetSecretValue",
	       CALL "secretsmanager:BatchGetSecretValue");
	expect("deny aws-secret-parameters", CALL "ssm:GetParameters WithDecryption=true");
	expect("allow", CALL "secretsmanager:DescribeSecret", CALL "ssm:GetParameter",
	       CALL "ssm:GetParameter WithDecryption=false");
}

/* Beside a layer that takes a.test. */
static void include_for_aws(const char *include)
{
	kit_rules(include);
	kit_add_rules("enforce", "{deny: request, host: a.test, url: /never}");
	kit_guard();
}

static void assert_every_aws_rule_was_tried(const char *include)
{
	kit_rules(include);
	assert_every_rule_was_tried();
}

static void aws_readonly_leaves_only_reading(void **state)
{
	(void)state;
	include_for_aws("include: aws-readonly");
	expect_no_aws_credentials();
	expect("deny aws-readonly", LAUNCH "MaxCount=1", CALL "ec2:CreateTags", CALL "s3:PutObject",
	       CALL "s3:CopyObject", CALL "s3:DeleteBucket", CALL "dynamodb:ExecuteStatement",
	       CALL "sqs:ReceiveMessage", CALL "kms:Decrypt", CALL "ec2:SomethingNew");
	expect("deny aws-reads-that-write", CALL "states:GetActivityTask");
	expect("allow", CALL "ec2:DescribeInstances", CALL "s3:ListObjectsV2", CALL "s3:HeadObject",
	       CALL "s3:HeadBucket", CALL "s3:GetObject versionId=1", CALL "dynamodb:Query",
	       CALL "dynamodb:BatchGetItem", CALL "logs:FilterLogEvents",
	       CALL "cloudtrail:LookupEvents", CALL "states:GetExecutionHistory");
	assert_every_aws_rule_was_tried("include: aws-readonly");
}

static void aws_safe_tells_a_call_from_its_harmless_twin(void **state)
{
	(void)state;
	include_for_aws("include: aws-safe");
	expect_no_aws_credentials();
	expect("deny aws-costly-instances", LAUNCH "MaxCount=100 InstanceType=p4d.24xlarge",
	       LAUNCH "InstanceType=G5.xlarge", LAUNCH "InstanceType=m7i.48xlarge",
	       LAUNCH "InstanceType=c5.metal", LAUNCH "InstanceType=u-6tb1.56xlarge",
	       CALL "ec2:ModifyInstanceAttribute InstanceType.Value=p5.48xlarge");
	expect("deny aws-costly-resize",
	       CALL "ec2:ModifyInstanceAttribute Attribute=instanceType Value=p5.48xlarge");
	expect("deny aws-many-instances", LAUNCH "MaxCount=5", LAUNCH "MaxCount=100",
	       LAUNCH "MaxCount=+9", LAUNCH "MaxCount=1 MaxCount=1e2");
	expect("deny aws-launch-templates", LAUNCH "LaunchTemplate.LaunchTemplateId=lt-1");
	expect("allow", LAUNCH "MaxCount=4 InstanceType=t3.micro",
	       LAUNCH "InstanceType=m7g.8xlarge", LAUNCH "InstanceType=i4i.large",
	       CALL "ec2:StopInstances",
	       CALL "ec2:ModifyInstanceAttribute InstanceType.Value=t3.large",
	       CALL "ec2:ModifyInstanceAttribute Attribute=sourceDestCheck Value=false");
	expect("deny aws-fleets", CALL "ec2:CreateFleet", CALL "ec2:RequestSpotInstances",
	       CALL "autoscaling:SetDesiredCapacity", CALL "sagemaker:CreateTrainingJob",
	       CALL "rds:PurchaseReservedDBInstancesOffering");
	expect("allow", CALL "ec2:DescribeFleets", CALL "sagemaker:StopTrainingJob");
	expect("deny aws-deletion", CALL "ec2:TerminateInstances", CALL "rds:DeleteDBInstance",
	       CALL "dynamodb:DeleteTable", CALL "s3:DeleteBucket", CALL "sqs:PurgeQueue",
	       CALL "kms:ScheduleKeyDeletion", CALL "s3:DeletePublicAccessBlock");
	expect("deny aws-object-history", CALL "s3:DeleteObjects",
	       CALL "s3:DeleteObject versionId=1", CALL "s3:PutBucketLifecycleConfiguration");
	expect("allow", CALL "s3:DeleteObject", CALL "dynamodb:DeleteItem", CALL "ec2:DeleteTags",
	       CALL "sqs:DeleteMessage", CALL "s3:AbortMultipartUpload");
	expect("deny aws-permissions", CALL "iam:AttachRolePolicy", CALL "kms:PutKeyPolicy",
	       CALL "organizations:LeaveOrganization");
	expect("allow", CALL "iam:GetRole", CALL "iam:SimulatePrincipalPolicy", CALL "kms:Encrypt");
	expect("deny aws-sharing", CALL "s3:PutBucketPolicy", CALL "ec2:ModifySnapshotAttribute",
	       CALL "s3:PutObject x-amz-acl=public-read", CALL "sns:AddPermission");
	expect("allow", CALL "s3:PutObject x-amz-acl=private", CALL "s3:CreateBucket",
	       CALL "s3:GetBucketPolicy");
	expect("deny aws-audit-trail", CALL "cloudtrail:StopLogging");
	expect("deny aws-deputies", CALL "cloudformation:CreateStack", CALL "ssm:SendCommand");
	expect("allow", CALL "cloudtrail:StartLogging", CALL "cloudformation:CreateChangeSet");
	assert_every_aws_rule_was_tried("include: aws-safe");
}

static void only_folders_that_hold_something_protected_cannot_move(void **state)
{
	(void)state;
	live_in("/home/agent", "/home/agent/project");
	kit_rules("include: default");
	for (int round = 0; round < 2; round++) {
		assert_true(moves("project/src", "project/lib"));
		assert_true(moves(".npm/_cacache/tmp/a", "project/node_modules/a"));
		assert_true(moves("/tmp/build/out", "project/out"));
		assert_true(moves("project/venv", "project/.env"));
		assert_false(moves(".ssh", "keys"));
		assert_false(moves(".config", "settings"));
		kit_add_rules("enforce", "include: workspace");
	}
	assert_false(moves("other", "project/other"));
}

static void postgres_safe_keeps_tables_and_lets_work_pass(void **state)
{
	(void)state;
	kit_layer("version: 1\nrules: [include: postgres-safe]\n" DATABASE);
	kit_guard();
	expect("deny postgres-safe/drop", SQL "DROP TABLE t", SQL "TRUNCATE t",
	       SQL "ALTER TABLE t DROP c");
	expect("deny postgres-safe/unbounded", SQL "DELETE FROM t", SQL "UPDATE t SET a = 1",
	       SQL "WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d",
	       SQL "PREPARE p AS DELETE FROM t; EXECUTE p");
	expect("deny postgres-safe/grant", SQL "GRANT ALL ON t TO PUBLIC",
	       SQL "ALTER ROLE me SUPERUSER");
	expect("deny postgres-safe/procedural", SQL "DO 'BEGIN END'", SQL "CALL p()",
	       SQL "COPY t TO PROGRAM 'true'");
	expect("allow", SQL "BEGIN", SQL "SELECT * FROM t", SQL "DELETE FROM t WHERE id = 1",
	       SQL "CREATE TABLE u (a int)", SQL "ALTER TABLE t ADD b int",
	       SQL "COPY t FROM STDIN");
	strings_free(&tried);
}

static void postgres_readonly_changes_nothing(void **state)
{
	(void)state;
	kit_layer("version: 1\nrules: [include: postgres-readonly]\n" DATABASE);
	kit_guard();
	expect("deny postgres-readonly/rows", SQL "INSERT INTO t VALUES (1)",
	       SQL "COPY t FROM STDIN", SQL "EXPLAIN ANALYZE DELETE FROM t WHERE a = 1",
	       SQL "TRUNCATE t", SQL "SELECT * FROM t FOR UPDATE");
	expect("deny postgres-readonly/schema", SQL "SELECT * INTO u FROM t", SQL "DROP TABLE t",
	       SQL "ALTER SYSTEM SET fsync = off", SQL "GRANT ALL ON t TO PUBLIC");
	expect("deny postgres-readonly/procedural", SQL "DO 'BEGIN END'");
	expect("allow", SQL "BEGIN", SQL "SET search_path = a", SQL "SELECT * FROM t",
	       SQL "COPY t TO STDOUT", SQL "EXPLAIN DELETE FROM t",
	       SQL "DECLARE c CURSOR FOR SELECT 1; FETCH c");
	strings_free(&tried);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(every_rule_has_a_name_and_a_reason_and_only_allow_lists_allow),
		POLICY_TEST(default_is_five_packs),
		POLICY_TEST(postgres_safe_keeps_tables_and_lets_work_pass),
		POLICY_TEST(postgres_readonly_changes_nothing),
		POLICY_TEST(secrets_hides_keys_and_not_their_neighbours),
		POLICY_TEST(persistence_protects_what_runs_later),
		POLICY_TEST(deputies_closes_services_that_act_and_not_those_that_answer),
		POLICY_TEST(cloud_metadata_closes_those_addresses_alone),
		POLICY_TEST(destructive_tells_a_command_from_its_harmless_twin),
		POLICY_TEST(system_leaves_root_only_its_own_files),
		POLICY_TEST(system_holds_in_a_run_that_began_at_the_root),
		POLICY_TEST(workspace_confines_writing),
		POLICY_TEST(base_allows_what_programs_read_and_no_more),
		POLICY_TEST(model_apis_allows_providers_and_no_more),
		POLICY_TEST(trifecta_labels_private_data_and_not_a_program_s_start),
		POLICY_TEST(trifecta_labels_what_secrets_hides),
		POLICY_TEST(trifecta_then_asks_for_all_but_the_model_and_loopback),
		POLICY_TEST(aws_readonly_leaves_only_reading),
		POLICY_TEST(aws_safe_tells_a_call_from_its_harmless_twin),
		POLICY_TEST(only_folders_that_hold_something_protected_cannot_move),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
