package forge

import "strconv"

var gitlab = Forge{
	Program: "glab",
	// GitLab takes a megabyte, but glab takes it as an argument, which Linux limits to 128 KB.
	Limit: 120 << 10,
	list:  func(r Request) call { return glab(r, "list", "--source-branch", r.Branch, "--output", "json") },
	pick: func(r Request, out []byte) (*existing, error) {
		list, err := decodeList[struct {
			IID    int
			Draft  bool
			URL    string `json:"web_url"`
			Source int    `json:"source_project_id"`
			Target int    `json:"target_project_id"`
		}](out)
		for _, mr := range list {
			if (mr.Source != mr.Target) == r.fromFork() {
				return &existing{number: strconv.Itoa(mr.IID), url: mr.URL, draft: mr.Draft}, nil
			}
		}
		return nil, err
	},
	create: func(r Request) call {
		// Without --head, glab chooses among the remotes for itself.
		return glab(r, "create", "--source-branch", r.Branch, "--target-branch", r.Base, "--title", r.Title, "--description", r.Body, "--yes").
			with(r.Head.public(), "--head", r.Head.url()).with(r.Draft, "--draft")
	},
	update: func(r Request, e existing) []call {
		return []call{glab(r, "update", e.number, "--description", r.Body).
			with(r.Retitle, "--title", r.Title).with(r.Rebase, "--target-branch", r.Base).with(r.Draft && !e.draft, "--draft")}
	},
}

func glab(r Request, args ...string) call {
	return call{args: append([]string{"mr"}, args...)}.with(r.Into.public(), "--repo", r.Into.url())
}
