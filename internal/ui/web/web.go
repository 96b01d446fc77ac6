// Package web shows a run in a browser: served live, or written as one file.
package web

import (
	"crypto/rand"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"path"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

// Options name the run to show.
type Options struct {
	Repo  *git.Repo
	Store state.Store
	Run   state.Open
}

//go:embed page/*.js page/*.css page/index.html
var assets embed.FS

// A boot is what the page starts from.
type boot struct {
	Update update `json:"update"`
	// Saved is nil for a page that has a server to ask.
	Saved *saved `json:"saved"`
}

// A page is one document that holds its own styles and scripts, whether served or saved.
type page struct {
	Boot  boot
	Nonce string
	Style template.CSS
	// Imports is JSON that lets the modules import each other as "page/NAME.js" with no request.
	Imports template.HTML
}

func newPage(b boot) page { return page{Boot: b, Nonce: rand.Text()} }

// Policy lets only our own code run, and lets no string become markup.
func (p page) Policy() string {
	connect := "'self'"
	if p.Boot.Saved != nil {
		connect = "'none'"
	}
	return fmt.Sprintf("default-src 'none'; script-src 'nonce-%[1]s'; style-src 'nonce-%[1]s'; img-src data:; connect-src %s; "+
		"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'", p.Nonce, connect)
}

func (p page) write(w io.Writer) error {
	names, err := fs.Glob(assets, "page/*")
	if err != nil {
		return err
	}
	modules := map[string]string{}
	for _, name := range names {
		content, err := assets.ReadFile(name)
		if err != nil {
			return err
		}
		switch path.Ext(name) {
		case ".css":
			p.Style += template.CSS(content)
		case ".js":
			modules[name] = "data:text/javascript;base64," + base64.StdEncoding.EncodeToString(content)
		}
	}
	imports, err := json.Marshal(modules)
	if err != nil {
		return err
	}
	p.Imports = template.HTML(imports)
	index, err := template.ParseFS(assets, "page/index.html")
	if err != nil {
		return err
	}
	return index.Execute(w, p)
}
