package main

// commandGroups orders the commands in the help and the reference.
var commandGroups = []struct {
	title    string
	commands []string
}{
	{"Set up", []string{"init", "doctor", "completion"}},
	{"Start a run", []string{"migrate", "run", "loop"}},
	{"Read it", []string{"status", "logs", "diff", "ui", "report"}},
	{"Steer it", []string{"stop", "resume", "answer", "retry", "sync", "open", "land", "skip", "revert"}},
	{"Finish", []string{"pr", "check", "clean"}},
	{"Write PRDs", []string{"prd new", "prd convert", "prd check", "prd graph"}},
	{"Serve a fleet", []string{"worker"}},
}

// examples are shell commands, by the command that they show. Each fits 78 columns.
var examples = map[string][]string{
	"": {
		`ralph-fanout migrate 'src/**/*.js' -p 'Convert {file} to TypeScript' --dry-run`,
	},
	"init":       {`ralph-fanout init`, `ralph-fanout init --recipe js-to-ts`},
	"doctor":     {`ralph-fanout doctor`, `ralph-fanout doctor 'src/**/*.js' --gate 'npm test'`, `ralph-fanout doctor --errors-from 'mypy --strict src' --gate pytest`},
	"completion": {`eval "$(ralph-fanout completion bash)"    # in ~/.bashrc`, `eval "$(ralph-fanout completion zsh)"     # in ~/.zshrc, after compinit`, `ralph-fanout completion fish | source     # in ~/.config/fish/config.fish`},
	"migrate": {
		`ralph-fanout migrate 'src/**/*.tsx' -p 'Convert {file} to hooks' --dry-run`,
		`ralph-fanout migrate 'src/**/*.tsx' --gate 'npm test' -j 8 --budget 20`,
		`ralph-fanout migrate '**/*.go' --agent-cmd 'gofmt -s -w {file}'`,
		`ralph-fanout migrate --errors-from 'npx tsc --noEmit --strict'`,
	},
	"run":         {`ralph-fanout run prd.json --dry-run`, `ralph-fanout run --only US-003 --budget 10`},
	"loop":        {`ralph-fanout loop TASK.md --gate 'npm test' --attempts 10`},
	"status":      {`ralph-fanout status --watch`, `ralph-fanout status --failed`},
	"logs":        {`ralph-fanout logs src/Cart.tsx --follow`},
	"diff":        {`ralph-fanout diff US-002`},
	"ui":          {`ralph-fanout ui --port 8000`},
	"report":      {`ralph-fanout report > report.md`, `ralph-fanout report --html run.html --junit junit.xml`},
	"stop":        {`ralph-fanout stop --now`},
	"resume":      {`ralph-fanout resume --budget 50`, `ralph-fanout resume --canary 0`},
	"retry":       {`ralph-fanout retry --cause timed-out-3fa9c1 --limit 3 --hint 'Mock the API.'`, `ralph-fanout retry src/Cart.tsx --fresh`, `ralph-fanout retry --landed --hint 'Use unknown, not any.'`},
	"answer":      {`ralph-fanout answer US-004 'Use Stripe, in test mode.'`},
	"sync":        {`git pull && ralph-fanout sync`, `ralph-fanout sync --onto origin/main --dry-run`},
	"open":        {`cd "$(ralph-fanout open src/Cart.tsx)"`},
	"land":        {`ralph-fanout land src/Cart.tsx`},
	"revert":      {`ralph-fanout revert src/cart.js`},
	"skip":        {`ralph-fanout skip 'src/legacy/**'`},
	"pr":          {`ralph-fanout pr --draft --title 'Convert the components to hooks'`, `ralph-fanout pr --split owner --dry-run`},
	"check":       {`ralph-fanout check '**/*.go' --grep 'ioutil\.'`, `ralph-fanout check --against origin/main --json`},
	"clean":       {`ralph-fanout clean --branch ralph/hooks`},
	"prd new":     {`ralph-fanout prd new 'Let users export their notes as CSV'`},
	"prd convert": {`ralph-fanout prd convert tasks/prd-login.md -o prd.json`},
	"prd check":   {`ralph-fanout prd check prd.json`},
	"prd graph":   {`ralph-fanout prd graph --write`},
	"worker":      {`ralph-fanout worker --temporal 10.0.0.5:7233 --remote git@host:app.git -j 8`},
}
