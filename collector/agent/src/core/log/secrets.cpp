#include "core/log/secrets.h"

#include <algorithm>
#include <optional>
#include <vector>

namespace memlane {
namespace {

using namespace std::literals;
using Text = std::string_view;

// analysis/secrets.ts says what each list is for.
constexpr Text kAnywhere = "password passwd passphrase secret apikey accesskey credential credentials";
constexpr Text kLast = "token key pass pwd auth authorization cookie pat sig signature webhook";
constexpr Text kOrdinary =
    "bos eos pad unk sep cls mask stop start end image special max min num per first next no "
    "text label input output json sort cache metric target prompt public forward backward single two multi";
constexpr Text kDescribing = "file path dir name id ids env type len length size limit count stdin";
constexpr Text kSchemes = "bearer basic token";
constexpr Text kPlainPrefixes =
    "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xoxp- xapp- nvapi- wandb_v1_ sk-ant-";
constexpr Text kShortPrefixes = "hf_ sk- sk_live_ gsk_ npm_ pypi- AKIA ASIA AIza ya29. eyJ";

// Not <cctype>, whose answers follow the program's locale.
constexpr Text kLower = "abcdefghijklmnopqrstuvwxyz";
constexpr Text kUpper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr Text kWord = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";
constexpr Text kLetters = kWord.substr(0, 52);
constexpr Text kBlanks = " \t\r\n\0"sv;
constexpr Text kQuotes = "\"'";
constexpr Text kNul = "\0"sv;

struct Span {
  size_t start, end;
};
using Found = std::optional<Span>;

bool isAt(Text text, size_t at, Text characters) { return at < text.size() && characters.find(text[at]) != Text::npos; }
bool hasAt(Text text, size_t at, Text part) { return at <= text.size() && text.substr(at, part.size()) == part; }
bool endsWith(Text text, Text end) { return hasAt(text, text.size() - end.size(), end); }
size_t firstOf(Text text, Text any, size_t from) { return std::min(text.find_first_of(any, from), text.size()); }
size_t firstNotOf(Text text, Text any, size_t from) { return std::min(text.find_first_not_of(any, from), text.size()); }
std::string blanksAnd(Text more) { return std::string(kBlanks).append(more); }

std::string lowered(Text text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

template <typename Test>
bool anyPart(Text text, Text separators, Test test) {
  for (size_t start = 0, end; start < text.size(); start = end + 1) {
    end = firstOf(text, separators, start);
    if (test(text.substr(start, end - start))) return true;
  }
  return false;
}

bool isListed(Text list, Text word) {
  return anyPart(list, " ", [&](Text each) { return each == word; });
}

bool namesSecret(Text name) {
  std::vector<std::string> words;
  for (size_t start, end = 0; (start = firstOf(name, kLetters, end)) < name.size();) {
    end = firstNotOf(name, kLower, firstNotOf(name, kUpper, start));
    words.push_back(lowered(name.substr(start, end - start)));
  }
  if (words.empty() || isListed(kDescribing, words.back()) || (words.size() == 1 && words[0] == "pwd")) return false;
  const bool isVariable = name.find_first_of(kLower) == Text::npos;
  for (size_t i = 0; i < words.size(); i++) {
    if (anyPart(kAnywhere, " ", [&](Text ending) { return endsWith(words[i], ending); })) return true;
    if ((isListed(kLast, words[i]) || endsWith(words[i], "token")) && (isVariable || i + 1 == words.size()) &&
        !(i > 0 && isListed(kOrdinary, words[i - 1])))
      return true;
  }
  return false;
}

bool looksLikeToken(Text word) {
  auto hasShape = [&](Text prefixes, size_t run) {
    return anyPart(prefixes, " ", [&](Text prefix) { return hasAt(word, 0, prefix); }) &&
           anyPart(word, "_.-", [&](Text part) { return part.size() >= run; });
  };
  return hasShape(kPlainPrefixes, 8) || hasShape(kShortPrefixes, 16);
}

// Whether a shell's script begins here, after -c. A value in it ends before the argument does.
bool beginsScript(Text text, size_t at) {
  if (!isAt(text, at - 1, kBlanks) || !isAt(text, at - 2, "c")) return false;
  const size_t dash = text.find_last_not_of(kLower, at - 2);
  return isAt(text, dash, "-") && at - dash < 8 && isAt(text, dash - 1, kBlanks);
}

// A value as a shell would delimit it, without the punctuation that closes what is around it.
Span valueAt(Text text, size_t start, Text stops = kBlanks) {
  if (isAt(text, start, kQuotes)) {
    size_t end = start + 1;
    while (end < text.size() && text[end] != text[start] && text[end] != '\0') end += text[end] == '\\' ? 2 : 1;
    return {start + 1, std::min(end, text.size())};
  }
  size_t end = firstOf(text, stops, start);
  while (hasAt(text, end - 1, "\\ ")) end = firstOf(text, stops, end + 1);
  while (end > start && isAt(text, end - 1, ";,)}\"'")) end--;
  return {start, end};
}

Span restOfArgument(Text text, size_t start) { return {start, firstOf(text, kNul, start)}; }

// What follows NAME=, Name: or "name":.
Found assignedValue(Text text, Span name) {
  const size_t sign = firstNotOf(text, " ", firstNotOf(text, "\"']\\", name.end));
  if (!isAt(text, sign, "=:")) return {};
  size_t value = sign + 1;
  if (text[sign] == ':' || sign > name.end) value = firstNotOf(text, " ", value);
  if (text[sign] == ':') {
    const size_t end = firstNotOf(text, kLetters, value);
    if (isAt(text, end, " ") && isListed(kSchemes, lowered(text.substr(value, end - value)))) value = end + 1;
  }
  const size_t before = name.start - 1;
  if (isAt(text, before, kNul) && !beginsScript(text, name.start)) return restOfArgument(text, value);
  if (sign == name.end && isAt(text, before, kQuotes) && !isAt(text, value, kQuotes) && !beginsScript(text, before))
    return Span{value, firstOf(text, std::string{text[before], '\0'}, value)};
  return valueAt(text, value, blanksAnd(isAt(text, before, "?&") ? "&" : ""));
}

// The word or argument after the one that ends at `end`, unless that is a flag.
Found nextValue(Text text, size_t end) {
  const size_t start = firstNotOf(text, kBlanks, end);
  if (start == end || hasAt(text, start, "--")) return {};
  return text[start - 1] == '\0' ? restOfArgument(text, start) : valueAt(text, start);
}

// The password of user:password@host, or a token that stands in place of the user.
Found urlSecret(Text text, Text scheme, size_t start) {
  const size_t userEnd = firstOf(text, blanksAnd("/:@"), start);
  const size_t colon = firstOf(text, blanksAnd("/:"), userEnd);
  const bool isTokenUser = isAt(text, userEnd, "@") && hasAt(scheme, 0, "http");
  const Found user = isTokenUser ? Found{{start, userEnd}} : Found{};
  if (!isAt(text, colon, ":") || isAt(text, firstNotOf(text, "0123456789", colon + 1), "/")) return user;
  // People leave both / and @ unescaped in a password.
  size_t at = colon;
  while (at < text.size() && text[at] != '@' && !isAt(text, at, kBlanks) && !hasAt(text, at, "://")) at++;
  if (!isAt(text, at, "@")) return user;
  return Span{colon + 1, text.rfind('@', firstOf(text, blanksAnd("/"), at))};
}

Found secretAt(Text text, Span name) {
  const auto [start, end] = name;
  const Text word = text.substr(start, end - start);
  if (looksLikeToken(word)) return name;
  if (hasAt(text, end, "://")) return urlSecret(text, word, end + 3);
  if (namesSecret(word)) {
    const Found assigned = assignedValue(text, name);
    return assigned || word[0] != '-' ? assigned : nextValue(text, end);
  }
  if (word == "Bearer") return nextValue(text, end);
  if (word == "-u" || word == "--user") {
    const Found value = isAt(text, end, "=") ? valueAt(text, end + 1) : nextValue(text, end);
    const size_t colon = value ? text.substr(0, value->end).find(':', value->start) : Text::npos;
    if (colon != Text::npos) return Span{colon + 1, value->end};
  }
  if (word == "login") {
    const Found value = nextValue(text, end);
    if (value && value->end - value->start >= 32 && firstNotOf(text, kWord.substr(0, 63), value->start) >= value->end)
      return value;
  }
  return {};
}

Span wordFrom(Text text, size_t from) {
  const size_t start = firstOf(text, kWord, from);
  return {start, firstNotOf(text, kWord, start)};
}

}  // namespace

std::string maskSecrets(Text text) {
  std::string masked;
  size_t copied = 0;
  auto mask = [&](Span secret) {
    masked.append(text.substr(copied, secret.start - copied)).append("***");
    copied = secret.end;
  };
  for (Span word = wordFrom(text, 0); word.start < text.size(); word = wordFrom(text, std::max(word.end, copied))) {
    const Found secret = secretAt(text, word);
    if (!secret || secret->start >= secret->end) continue;
    // The user of a URL or of -u may itself be a token.
    const Text before = text.substr(0, secret->start);
    for (Span each = wordFrom(before, word.end); each.start < before.size(); each = wordFrom(before, each.end)) {
      if (looksLikeToken(text.substr(each.start, each.end - each.start))) mask(each);
    }
    mask(*secret);
  }
  masked.append(text.substr(copied));
  std::replace(masked.begin(), masked.end(), '\0', ' ');
  return masked;
}

}  // namespace memlane
