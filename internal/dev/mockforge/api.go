package mockforge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var projects = []string{Project, Fork}

// id is 0 for a stranger's project.
func id(project string) int { return slices.Index(projects, project) + 1 }

type object = map[string]any

// fields is what either forge is sent.
type fields struct {
	Title, Body, Description, Base, Head, Query string
	Draft                                       bool
	Source                                      string `json:"source_branch"`
	Target                                      string `json:"target_branch"`
}

func (f *Forge) handler() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, answer func(*http.Request, fields) (int, any)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			f.mu.Lock()
			defer f.mu.Unlock()
			var in fields
			var status int
			var out any
			if i := slices.IndexFunc(f.refusals, func(x Refusal) bool { return x.Method == r.Method }); i >= 0 {
				for name, value := range f.refusals[i].Header {
					w.Header().Set(name, value)
				}
				status, out = f.refusals[i].Status, object{"message": f.refusals[i].Message}
				f.refusals = slices.Delete(f.refusals, i, i+1)
			} else if r.ContentLength < 0 {
				status, out = http.StatusLengthRequired, object{"message": "Length Required"}
			} else if r.Method != http.MethodGet && (!strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") || json.NewDecoder(r.Body).Decode(&in) != nil) {
				status, out = http.StatusBadRequest, object{"message": "not JSON"}
			} else {
				status, out = answer(r, in)
			}
			f.calls = append(f.calls, fmt.Sprint(r.Method, " ", r.URL.EscapedPath(), " ", status))
			w.Header().Set("Content-Type", "application/json; charset=utf-8")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(out) // the caller may have gone
		})
	}
	route("/", func(*http.Request, fields) (int, any) { return notFound() })

	route("GET /repos/{owner}/{name}", func(r *http.Request, _ fields) (int, any) {
		return describe(r.PathValue("owner") + "/" + r.PathValue("name"))
	})
	route("GET /repos/o/r/pulls", func(r *http.Request, _ fields) (int, any) {
		owner, branch, _ := strings.Cut(r.FormValue("head"), ":")
		return f.list(r, f.pull, func(x *Request) bool { return x.Branch == branch && strings.HasPrefix(x.From, owner+"/") })
	})
	route("POST /repos/o/r/pulls", func(_ *http.Request, in fields) (int, any) {
		from := Project
		if owner, branch, ok := strings.Cut(in.Head, ":"); ok {
			from, in.Head = owner+"/r", branch
		}
		return f.open(Request{From: from, Branch: in.Head, Base: in.Base, Title: in.Title, Body: in.Body, Draft: in.Draft}, f.pull)
	})
	route("PATCH /repos/o/r/pulls/{n}", func(r *http.Request, in fields) (int, any) {
		return f.edit(r.PathValue("n"), f.pull, func(x *Request) {
			x.Title, x.Body, x.Base = cmp.Or(in.Title, x.Title), cmp.Or(in.Body, x.Body), cmp.Or(in.Base, x.Base)
		})
	})
	route("POST /graphql", func(_ *http.Request, in fields) (int, any) {
		n := regexp.MustCompile(`convertPullRequestToDraft\(input: \{pullRequestId: "PR_(\d+)"`).FindStringSubmatch(in.Query)
		if n == nil {
			return notFound()
		}
		return f.edit(n[1], func(*Request) object { return object{"data": object{}} }, func(x *Request) { x.Draft = true })
	})

	route("GET /api/v4/projects/{path}", func(r *http.Request, _ fields) (int, any) { return describe(r.PathValue("path")) })
	route("GET /api/v4/projects/1/merge_requests", func(r *http.Request, _ fields) (int, any) {
		return f.list(r, f.mergeRequest, func(x *Request) bool { return x.Branch == r.FormValue("source_branch") })
	})
	for _, from := range projects {
		route(fmt.Sprintf("POST /api/v4/projects/%d/merge_requests", id(from)), func(_ *http.Request, in fields) (int, any) {
			return f.open(Request{From: from, Branch: in.Source, Base: in.Target, Title: in.Title, Body: in.Description}, f.mergeRequest)
		})
	}
	route("PUT /api/v4/projects/1/merge_requests/{n}", func(r *http.Request, in fields) (int, any) {
		return f.edit(r.PathValue("n"), f.mergeRequest, func(x *Request) {
			x.Title, x.Body, x.Base = cmp.Or(in.Title, x.Title), cmp.Or(in.Description, x.Body), cmp.Or(in.Target, x.Base)
		})
	})
	return mux
}

func notFound() (int, any) { return http.StatusNotFound, object{"message": "Not Found"} }

func describe(project string) (int, any) {
	if id(project) == 0 {
		return notFound()
	}
	owner, _, _ := strings.Cut(project, "/")
	return http.StatusOK, object{"id": id(project), "full_name": project, "owner": object{"login": owner}}
}

func (f *Forge) list(r *http.Request, show func(*Request) object, wanted func(*Request) bool) (int, any) {
	size, _ := strconv.Atoi(cmp.Or(r.FormValue("per_page"), "20"))
	page, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
	all := []object{}
	for _, x := range slices.Backward(f.requests) {
		if wanted(x) && (x.State == "open" || r.FormValue("state") == "all") {
			all = append(all, show(x))
		}
	}
	return http.StatusOK, all[min(len(all), (page-1)*size):min(len(all), page*size)]
}

func (f *Forge) open(r Request, show func(*Request) object) (int, any) {
	problem := ""
	switch {
	case slices.ContainsFunc(f.requests, func(x *Request) bool { return x.State == "open" && x.From == r.From && x.Branch == r.Branch }):
		problem = "a request from this branch is open"
	case f.tip(r.From, r.Branch) == "":
		problem = "no such head"
	case f.tip(Project, r.Base) == "":
		problem = "no such base"
	case r.Title == "" || len([]rune(r.Title)) > 255:
		problem = "the title is empty or too long"
	default:
		r.Number, r.State = len(f.requests)+1, "open"
		f.requests = append(f.requests, &r)
		return http.StatusCreated, show(&r)
	}
	return http.StatusUnprocessableEntity, object{"message": "Validation Failed", "errors": []object{{"code": "custom", "message": problem}}}
}

func (f *Forge) edit(number string, show func(*Request) object, change func(*Request)) (int, any) {
	n, _ := strconv.Atoi(number)
	if n < 1 || n > len(f.requests) {
		return notFound()
	}
	change(f.requests[n-1])
	return http.StatusOK, show(f.requests[n-1])
}

func (f *Forge) pull(r *Request) object {
	p := object{"number": r.Number, "node_id": fmt.Sprint("PR_", r.Number), "html_url": fmt.Sprint("http://github.localhost/o/r/pull/", r.Number),
		"state": r.State, "merged_at": nil, "title": r.Title, "body": r.Body, "draft": r.Draft,
		"head": object{"ref": r.Branch, "sha": f.head(r), "repo": object{"id": id(r.From)}}, "base": object{"ref": r.Base}}
	if r.State == "merged" {
		p["state"], p["merged_at"] = "closed", "2026-01-01T00:00:00Z"
	}
	return p
}

func (f *Forge) mergeRequest(r *Request) object {
	return object{"iid": r.Number, "web_url": fmt.Sprint("http://gitlab.localhost/o/r/-/merge_requests/", r.Number),
		"state": strings.Replace(r.State, "open", "opened", 1), "title": r.Title, "description": strings.TrimSpace(r.Body),
		"draft": strings.HasPrefix(r.Title, "Draft:"), "sha": f.head(r), "source_project_id": id(r.From), "target_branch": r.Base}
}
