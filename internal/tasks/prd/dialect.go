package prd

import (
	"strings"
	"unicode"
)

// The spellings of each field as fold gives them, the preferred one first.
var (
	listKeys        = []string{"userstories", "stories", "tasks", "features"}
	projectKeys     = []string{"project", "projectname", "name", "title"}
	branchKeys      = []string{"branchname", "branch"}
	idKeys          = []string{"id", "storyid", "taskid"}
	titleKeys       = []string{"title", "name"}
	descriptionKeys = []string{"description"}
	criteriaKeys    = []string{"acceptancecriteria", "acceptance", "criteria", "steps"}
	dependencyKeys  = []string{"dependson", "dependencies", "blockedby"}
	doneKeys        = []string{"passes", "passed", "complete", "completed", "done", "status"}
	asideKeys       = []string{"skipped", "skip", "cancelled", "canceled", "deferred"}
	gateKeys        = []string{"gates", "qualitygates"}

	// bookkeepingKeys change as work goes on, while the story asks for the same.
	bookkeepingKeys = []string{
		"priority", "notes", "completionnotes", "started", "startedat", "completedat", "createdat", "updatedat",
		"attempts", "retrycount", "blocked", "inprogress", "assignee", "labels", "tags",
	}
	// expansionKeys are Task Master's advice to itself on splitting a task.
	expansionKeys = []string{"complexity", "recommendedsubtasks", "expansionprompt"}
)

// doneWords say whether a done mark that is not true or false means done.
var doneWords = map[string]bool{
	"true": true, "yes": true, "y": true, "1": true, "done": true, "complete": true, "completed": true,
	"pass": true, "passes": true, "passed": true, "passing": true, "finished": true, "closed": true,
	"merged": true, "shipped": true, "verified": true, "resolved": true,

	"": false, "null": false, "false": false, "no": false, "n": false, "0": false, "pending": false, "todo": false,
	"inprogress": false, "open": false, "new": false, "notstarted": false, "notdone": false, "incomplete": false,
	"started": false, "doing": false, "wip": false, "active": false, "running": false, "ready": false,
	"planned": false, "backlog": false, "queued": false, "draft": false, "blocked": false, "waiting": false,
	"review": false, "inreview": false, "needsreview": false, "testing": false, "partial": false,
	"fail": false, "failed": false, "failing": false, "error": false,
}

// asideWords are the marks of a story that is not to be done. They say whether that is only for now.
var asideWords = map[string]bool{
	"cancelled": false, "canceled": false, "skipped": false, "skip": false, "dropped": false, "abandoned": false,
	"obsolete": false, "wontdo": false, "wontfix": false, "deferred": true, "postponed": true, "onhold": true,
}

// opposites give the done word for a file in which no story is done yet.
var opposites = map[string]string{
	"false": "true", "no": "yes", "n": "y", "0": "1", "incomplete": "complete",
	"fail": "pass", "failed": "passed", "failing": "passing",
}

var priorityWords = map[string]float64{
	"critical": 0, "urgent": 0, "highest": 0, "blocker": 0,
	"high": 1, "must": 1, "musthave": 1,
	"medium": 2, "med": 2, "normal": 2, "should": 2, "shouldhave": 2,
	"low": 3, "could": 3, "couldhave": 3, "nicetohave": 3,
	"lowest": 4,
}

// fold makes dependsOn, depends_on and "Depends on" one word.
func fold(word string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, word)
}
