package config

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"strings"
	"time"

	"filippo.io/age"
)

// Backup configures snapshots of etcd, which the control planes take by themselves.
type Backup struct {
	// Turns it on or off. By default it is on once any other key is set.
	Enabled *bool `json:"enabled"`
	// The age public keys that backups are encrypted to. Keep a private one outside the cluster and the state.
	Recipients []string `json:"recipients" format:"ageRecipient"`
	// The store, unless createBucket is set.
	S3 *S3 `json:"s3"`
	// On the upcloud provider, makes a bucket and a key that is limited to it. They outlast the stack, and stay billed.
	CreateBucket bool `json:"createBucket"`
	// The region of the store. With createBucket by default europe-1, and otherwise us-east-1.
	Region string `json:"region" format:"name"`
	// The folder in the bucket. By default the stack's name.
	Prefix string `json:"prefix" format:"bucket"`
	// How often to take one. At least 10m.
	Every time.Duration `json:"every" default:"6h"`
	// How many to keep.
	Keep int `json:"keep" default:"28" min:"1" max:"1000"`
}

// S3 is a bucket of an S3-compatible store.
type S3 struct {
	// The store's URL, without the bucket.
	Endpoint string `json:"endpoint" format:"storeURL" required:"a URL such as https://s3.example.com"`
	// The bucket, which must exist.
	Bucket string `json:"bucket" format:"bucket" required:"a bucket's name"`
	// The ID of a key that may list, read, write (with PutObjectAcl) and delete in it.
	AccessKey string `json:"accessKey" format:"word" required:"an access key's ID"`
	// That key's secret.
	SecretKey Secret `json:"secretKey" format:"trimmed" required:"the access key's secret, as a secret"`
}

// On tells whether resolved settings are enabled.
func (b Backup) On() bool { return isOn(b.Enabled) }

func (b *Backup) defaults() {
	b.Enabled = cmp.Or(b.Enabled, new(len(b.Recipients) > 0 || b.S3 != nil || b.CreateBucket || b.Every != 0 || b.Keep != 0 || b.Prefix+b.Region != ""))
	if b.CreateBucket {
		b.Region = cmp.Or(b.Region, "europe-1")
	}
	b.Region = cmp.Or(b.Region, "us-east-1")
}

func (b *Backup) check(r report) {
	if !b.On() {
		return
	}
	if strings.Join(b.Recipients, "") == "" {
		r.at("recipients").addf("is required; set it to the public key that `age-keygen -o backup.key` prints")
	}
	if (b.S3 != nil) == b.CreateBucket {
		r.at("s3").addf("or createBucket must be set, and only one of them")
	}
	if b.CreateBucket && !regionPattern.MatchString(b.Region) {
		r.at("region").addf("%s is not a region of UpCloud's object storage; use one such as europe-1 or europe-2", show(b.Region))
	}
	if b.Every < 10*time.Minute {
		r.at("every").addf("%s is too often; use 10m or more", b.Every)
	}
}

func ageRecipient(text string) (string, error) {
	if _, err := age.ParseX25519Recipient(text); err != nil {
		return "", errors.New("is not an age public key; paste the one that starts with age1")
	}
	return text, nil
}

var (
	bucketPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)
	regionPattern = regexp.MustCompile(`^[a-z]+-\d+$`)
)

func bucket(text string) (string, error) {
	if !bucketPattern.MatchString(text) {
		return "", errors.New("is not a plain name; use letters, digits, '.', '_' and '-', without slashes")
	}
	return text, nil
}

func storeURL(text string) (string, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	clean, err := mirrorURL(text)
	if u, _ := url.Parse(clean); err != nil || u.Path != "" {
		return "", errors.New("is not a store's URL; write one such as https://s3.example.com, without bucket or credentials")
	}
	return clean, nil
}
