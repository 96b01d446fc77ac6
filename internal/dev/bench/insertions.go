package main

import (
	"fmt"
	"strings"
	"time"
)

// routeAgent adds an import, a route and a README line to the files in the folder $1.
const routeAgent = `echo >> "$TRIAL/starts"
sleep 2
cd "$1"
sed -i "/^# routes/i import $RALPH_UNIT" routes.py
printf '\n\n@app.get("/%s")\ndef get_%s():\n    return ok()\n' "$RALPH_UNIT" "$RALPH_UNIT" >> routes.py
echo "- /$RALPH_UNIT" >> README.md
`

// insertions sets twelve stories that add to the same files against twelve that each have their own.
func (l *lab) insertions() []row {
	const stories = 12
	starts := 0
	run := func(folder string) time.Duration {
		t := l.newTrial()
		folders, list := []string{"shared"}, []string{}
		for i := range stories {
			folders = append(folders, fmt.Sprintf("S%d", i))
			list = append(list, fmt.Sprintf(`{"id": "S%d", "title": "story %[1]d", "dependsOn": [], "passes": false}`, i))
		}
		for _, name := range folders {
			t.write("repo/"+name+"/routes.py", "import flask\n# routes\napp = flask.Flask(__name__)\n")
			t.write("repo/"+name+"/README.md", "# Routes\n")
		}
		t.write("repo/prd.json", `{"userStories": [`+strings.Join(list, ",\n")+"]}")
		t.write("agent", routeAgent)
		t.sh("git init -q && git add -A && git commit -qm start")
		took := t.sh(`exec "$RALPH" run -j 4 --branch feature --gate 'test -d shared' --model-cmd "$1"`, `sh "$TRIAL/agent" `+folder).took
		if got := t.number(`git grep -E '^(import S|def get_S|- /S)' feature | wc -l`); got != 3*stories {
			must(fmt.Errorf("%d insertions are on the branch, not %d", got, 3*stories))
		}
		starts = max(starts, t.number(`wc -l < "$TRIAL/starts"`))
		return took
	}
	shared, apart := median(l, func() time.Duration { return run("shared") }), median(l, func() time.Duration { return run("{id}") })
	ratio := shared.Seconds() / apart.Seconds()
	return []row{{"12 stories of 2 s at `-j 4` that add to the same two files, against 12 that share nothing", "under 1.3 times the time, at most 13 agent starts",
		fmt.Sprintf("**%.2f times** (%s against %s), **%d starts**", ratio, seconds(shared), seconds(apart), starts), ratio < 1.3 && starts <= 13}}
}
