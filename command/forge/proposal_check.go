package forge

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"terrantula/config/edit"
)

// Check validates the proposal without using the network. It does not need a RunID.
func (p *Proposal) Check() error {
	_, _, err := p.checkAccess()
	return cmp.Or(err, p.checkBranches(), p.checkFiles())
}

// Address returns APIURL, or else the forge's public address.
func (p *Proposal) Address() string { return cmp.Or(p.APIURL, providers[p.Forge].publicRoot) }

func (p *Proposal) checkAccess() (provider, *url.URL, error) {
	d := providers[p.Forge]
	address := p.Address()
	root, err := d.parseRoot(address)
	switch {
	case d.openRepository == nil:
		err = fmt.Errorf("pull requests cannot be opened on %q; set forge to %q, %q or %q",
			p.Forge, GitHub, GitLab, Gitea)
	case address == "":
		err = fmt.Errorf("%s has no default address; set api_url", d.name)
	case err != nil:
		err = errors.New("api_url must be an http or https URL without credentials or a query")
	case !validRepo(p.Forge, p.Repo):
		err = fmt.Errorf("%q is not a repository on %s; set repo to OWNER/NAME", p.Repo, d.name)
	case strings.TrimSpace(p.Token) == "":
		err = fmt.Errorf("%w for %s; set auth.token to a token with %s", ErrNoToken, d.name, d.proposePermission)
	case strings.ContainsFunc(p.Token, unicode.IsControl):
		err = errors.New("auth.token has a line break or another control character; set its value again")
	}
	return d, root, err
}

func (p *Proposal) checkBranches() error {
	const rules = `git allows no space, control character, "..", "@{" or any of ~^:?*[\, ` +
		`no part that is empty, starts with "." or ends with ".lock", no "-" or "refs/" first and no "." last`
	switch {
	case !validBranch(p.Branch):
		return fmt.Errorf("branch %q is not a valid branch name: %s", p.Branch, rules)
	case p.Base != "" && !validBranch(p.Base):
		return fmt.Errorf("base %q is not a valid branch name: %s", p.Base, rules)
	case p.Branch == p.Base:
		return fmt.Errorf("branch and base are both %q; set branch to a new name", p.Branch)
	}
	return nil
}

// notInBranch has the rules of git-check-ref-format(1), and also rejects names that would be read as another ref.
var notInBranch = regexp.MustCompile(`[[:cntrl:] ~^:?*[\\]|\.\.|@\{|(^|/)(\.|/|$)|\.lock(/|$)|\.$|^(-|refs/|@$|HEAD$)`)

func validBranch(name string) bool {
	return utf8.ValidString(name) && !notInBranch.MatchString(name)
}

func (p *Proposal) checkFiles() error {
	if len(p.Files) == 0 {
		return errors.New("files is empty; a pull request needs at least one file")
	}
	first := map[string]File{}
	for _, file := range p.Files {
		earlier, isRepeated := first[file.Path]
		switch {
		case !validPath(file.Path):
			return fmt.Errorf(`files has the path %q; a path is relative to the repository's root, `+
				`with no part that is empty, ".", ".." or ".git"`, file.Path)
		case isRepeated && (earlier.Delete != file.Delete ||
			file.IsWhole() && (!earlier.IsWhole() || earlier.Content != file.Content)):
			return fmt.Errorf("files has the path %q twice, and one would undo the other; "+
				"edit it with set, or put the entity's name into its path", file.Path)
		case len(file.Edits) > 0 && edit.FormatOf(file.Path) == "":
			return fmt.Errorf("%q cannot be edited; set, append and remove work on "+
				".json, .yaml, .yml, .tfvars and .csv files", file.Path)
		case !utf8.ValidString(file.Content):
			return fmt.Errorf("the content of %q in files is not UTF-8; only text can be committed", file.Path)
		}
		if !isRepeated {
			first[file.Path] = file
		}
	}
	for _, file := range p.Files {
		for dir := path.Dir(file.Path); dir != "."; dir = path.Dir(dir) {
			if _, isFile := first[dir]; isFile {
				return fmt.Errorf("files has %q as a file and as the directory of %q; change one", dir, file.Path)
			}
		}
	}
	return nil
}

var notInPath = regexp.MustCompile(`[[:cntrl:]\\]|(?i)(^|/)(|\.|\.\.|\.git)(/|$)`)

func validPath(name string) bool {
	return utf8.ValidString(name) && !notInPath.MatchString(name)
}

var plainRunID = regexp.MustCompile(`^[\w.-]+$`)

func (p *Proposal) checkRunID() error {
	if !plainRunID.MatchString(p.RunID) {
		return fmt.Errorf("the run's id %q cannot be put in a pull request's marker", p.RunID)
	}
	return nil
}
