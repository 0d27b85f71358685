// Command prcomment posts Markdown files as one comment on a pull request, and updates that comment on later runs.
// It also writes them to the job summary, which is all that a fork's pull request gets, since it may not comment.
//
// It reads the variables that GitHub Actions sets, and also GITHUB_TOKEN, PULL_REQUEST, and NOTE, which is the text
// that the comment starts with.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v93/github"
)

const (
	// marker lets a later run find the comment.
	marker = "<!-- slipway report -->\n"
	// limit is the most characters that GitHub allows in a comment.
	limit = 65536
	// workflowUser writes the comments of a workflow's token.
	workflowUser = "github-actions[bot]"
)

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	result, err := run(ctx, os.Getenv, os.Args[1:])
	cancel()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
	fmt.Println(result)
}

// run publishes the files, and returns a sentence that says what it did.
func run(ctx context.Context, env func(string) string, files []string) (string, error) {
	body := marker + env("NOTE")
	if len(files) == 0 {
		// Without a new comment, the report of an earlier commit would stay.
		body += "\n\n**There is no report: the run failed, and its log says why.**\n"
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		body += "\n\n" + string(text)
	}
	summary := env("GITHUB_STEP_SUMMARY")
	if summary != "" {
		if err := os.WriteFile(summary, []byte(body), 0o600); err != nil {
			return "", err
		}
	}
	if utf8.RuneCountInString(body) > limit {
		body = marker + "\nThe reports are too long for a comment. The job summary has them.\n"
	}
	result, err := post(ctx, env, body)
	refusal, refused := errors.AsType[*github.ErrorResponse](err)
	if refused && refusal.Response.StatusCode == http.StatusForbidden && summary != "" {
		return "This run may not comment, so the report is in the job summary alone.", nil
	}
	return result, err
}

func post(ctx context.Context, env func(string) string, body string) (string, error) {
	owner, repo, _ := strings.Cut(env("GITHUB_REPOSITORY"), "/")
	number, err := strconv.Atoi(env("PULL_REQUEST"))
	if err != nil || repo == "" || env("GITHUB_TOKEN") == "" {
		return "", errors.New("set GITHUB_REPOSITORY to OWNER/NAME, PULL_REQUEST to its number, and GITHUB_TOKEN")
	}
	api := cmp.Or(env("GITHUB_API_URL"), "https://api.github.com")
	client, err := github.NewClient(github.WithAuthToken(env("GITHUB_TOKEN")), github.WithURLs(&api, nil))
	if err != nil {
		return "", err
	}
	author := cmp.Or(env("COMMENT_AUTHOR"), workflowUser)
	request := github.IssueCommentRequest{Body: body}
	options := &github.IssueListCommentsOptions{ListOptions: github.ListOptions{PerPage: 100}}
	for comment, err := range client.Issues.ListCommentsIter(ctx, owner, repo, number, options) {
		if err != nil {
			return "", fmt.Errorf("listing the comments: %w", err)
		}
		// Anyone can put the marker in a comment, so the author must match too.
		if comment.GetUser().GetLogin() == author && strings.HasPrefix(comment.GetBody(), strings.TrimSpace(marker)) {
			_, _, err := client.Issues.UpdateComment(ctx, owner, repo, comment.GetID(), request)
			return "Updated the comment.", err
		}
	}
	_, _, err = client.Issues.CreateComment(ctx, owner, repo, number, request)
	return "Added a comment.", err
}
