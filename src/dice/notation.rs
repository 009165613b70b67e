//! Reading dice notation. Anything not understood is refused, never skipped.

use super::expression::{Explosion, Expression, Pool, Reroll, Selection, Tally};
use crate::base::error::{Error, Result, refusal, refuse};
use crate::base::pattern::pattern;
use crate::model::{Comparison, Faces, text};

pub const MAX_DICE: usize = 1_000;
/// For sides, constants and targets.
const MAX_NUMBER: i64 = 1_000_000_000;
const MAX_LENGTH: usize = 1_000;
const MAX_DEPTH: usize = 20;

fn in_plain_signs(given: &str) -> Result<String> {
    if given.chars().count() > MAX_LENGTH {
        refuse!("It is longer than {MAX_LENGTH} characters.");
    }
    let signs = [('−', "-"), ('≥', ">="), ('≤', "<="), ('×', "*"), ('к', "d")];
    Ok(signs.into_iter().fold(text::lower(given), |plain, (sign, written)| plain.replace(sign, written)))
}

pub fn parse(notation: &str) -> Result<Expression> {
    let plain = in_plain_signs(notation)?;
    let mut parser = Parser { rest: plain.trim(), depth: 0, dice: 0 };
    let expression = parser.sum()?;
    match parser.dice {
        _ if !parser.rest.is_empty() => Err(parser.unexpected("+, -, * or /")),
        dice if dice > MAX_DICE => refuse!("It has {dice} dice, and the limit is {MAX_DICE}."),
        _ => Ok(expression),
    }
}

/// A bare number must be reached.
pub fn parse_against(given: &str) -> Result<Comparison> {
    let plain = in_plain_signs(given)?;
    let mut parser = Parser { rest: plain.trim(), depth: 0, dice: 0 };
    let comparison = parser.relation().unwrap_or(Comparison::AtLeast);
    match parser.signed_number()? {
        Some(number) if parser.rest.is_empty() || parser.rest == ".0" => Ok(comparison(number)),
        _ => refuse!(
            "\"{}\" is not understood.",
            text::clip(given, 40),
            hint = "Write, say, \"15\", \">=15\" or \"<=45\"."
        ),
    }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    dice: usize,
}

/// Tokens.
impl Parser<'_> {
    /// Spaces are free, even inside `k h`. They still end a number: `1d6 2` is no `1d62`.
    fn eat(&mut self, token: &str) -> bool {
        let rest = token.chars().try_fold(self.rest, |rest, c| Some(rest.strip_prefix(c)?.trim_start()));
        rest.map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(token)) }
    }

    fn number(&mut self) -> Result<Option<i64>> {
        let (digits, rest) =
            self.rest.split_at(self.rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(self.rest.len()));
        if digits.is_empty() {
            return Ok(None);
        }
        self.rest = rest.trim_start();
        let number = digits.parse().ok().filter(|&number| number <= MAX_NUMBER);
        number.map(Some).ok_or_else(|| refusal!("The number {digits} is too large. The limit is {MAX_NUMBER}."))
    }

    fn signed_number(&mut self) -> Result<Option<i64>> {
        let sign = if self.eat("-") { -1 } else { 1 };
        Ok(self.number()?.map(|number| sign * number))
    }

    fn relation(&mut self) -> Option<fn(i64) -> Comparison> {
        type Relation = fn(i64) -> Comparison;
        const RELATIONS: [(&str, Relation); 5] = [
            (">=", Comparison::AtLeast),
            ("<=", Comparison::AtMost),
            (">", Comparison::Above),
            ("<", Comparison::Below),
            ("=", Comparison::Exactly),
        ];
        RELATIONS.into_iter().find(|(token, _)| self.eat(token)).map(|(_, relation)| relation)
    }

    fn comparison(&mut self) -> Result<Option<Comparison>> {
        let Some(relation) = self.relation() else { return Ok(None) };
        Ok(Some(relation(self.signed_number()?.ok_or_else(|| self.unexpected("the number to compare with"))?)))
    }

    fn unexpected(&self, wanted: &str) -> Error {
        let found = match self.rest {
            "" => "It ends".into(),
            rest => format!("\"{}\" is not understood", text::clip(rest, 40)),
        };
        if self.rest.starts_with(['<', '>', '=']) {
            return refusal!(
                "{found} here: in a notation, a comparison counts dice.",
                hint = "To compare the total, use against."
            );
        }
        refusal!(
            "{found} where {wanted} should be.",
            hint = "Write, say, 2d6+3, 4d6kh3, d%, 3d6!, 2d6r1, 3d6*5, {{1d8!,1d6!}}kh or 5d10>=8, and put words in \
             reason."
        )
    }
}

/// Grammar.
impl Parser<'_> {
    fn sum(&mut self) -> Result<Expression> {
        let mut terms = vec![self.product()?];
        loop {
            if self.eat("+") {
                terms.push(self.product()?);
            } else if self.eat("-") {
                terms.push(Expression::Negative(self.product()?.into()));
            } else {
                return Ok(if terms.len() == 1 { terms.remove(0) } else { Expression::Sum(terms) });
            }
        }
    }

    fn product(&mut self) -> Result<Expression> {
        let mut product = self.signed()?;
        loop {
            if self.eat("*") {
                product = Expression::Product(product.into(), self.signed()?.into());
            } else if self.eat("/") {
                product = Expression::Quotient(product.into(), self.signed()?.into());
            } else {
                return Ok(product);
            }
        }
    }

    fn signed(&mut self) -> Result<Expression> {
        if self.eat("-") {
            return Ok(Expression::Negative(self.atom()?.into()));
        }
        self.eat("+");
        self.atom()
    }

    fn atom(&mut self) -> Result<Expression> {
        if self.eat("(") {
            let inner = self.nested()?;
            return self.expect(")").map(|()| inner);
        }
        if self.eat("{") {
            return self.group();
        }
        let count = self.number()?;
        if !self.eat("d") && !self.eat("w") {
            return count.map(Expression::Constant).ok_or_else(|| self.unexpected("dice or a number"));
        }
        let faces = match () {
            () if self.eat("%") => Faces::Numbered(100),
            () if self.eat("f") => Faces::Fudge,
            () => Faces::Numbered(self.number()?.ok_or_else(|| self.unexpected("the number of sides"))?),
        };
        let count = count.unwrap_or(1) as usize;
        let mut pool = Pool { count, faces, rerolls: Vec::new(), explosion: None, tally: Tally::default() };
        while self.modifier(&mut pool)? {}
        check(&pool)?;
        self.dice = self.dice.saturating_add(count);
        Ok(Expression::Dice(pool))
    }

    fn nested(&mut self) -> Result<Expression> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            refuse!("Its brackets are nested deeper than the limit of {MAX_DEPTH}.");
        }
        let inner = self.sum();
        self.depth -= 1;
        inner
    }

    fn group(&mut self) -> Result<Expression> {
        let (mut members, mut tally) = (vec![self.nested()?], Tally::default());
        while self.eat(",") {
            members.push(self.nested()?);
        }
        self.expect("}")?;
        while self.tally(&mut tally)? {}
        if members.len() == 1 && tally != Tally::default() {
            return pooled(members.remove(0), tally);
        }
        check_selection(tally.selection, members.len(), "rolls")?;
        Ok(Expression::Group(members, tally))
    }

    /// All but a reroll may come once. A repeat is left for the caller to refuse.
    fn modifier(&mut self, pool: &mut Pool) -> Result<bool> {
        if pool.explosion.is_none() && self.eat("!") {
            pool.explosion = Some(if self.eat("!") { Explosion::AddsToItself } else { Explosion::AddsADie });
        } else if self.eat("r") {
            let once = self.eat("o");
            let when = match self.comparison()? {
                Some(comparison) => comparison,
                None => Comparison::Exactly(self.number()?.unwrap_or(*pool.faces.range().start())),
            };
            pool.rerolls.push(Reroll { when, once });
        } else {
            return self.tally(&mut pool.tally);
        }
        Ok(true)
    }

    fn tally(&mut self, tally: &mut Tally) -> Result<bool> {
        type Select = fn(usize) -> Selection;
        const SELECTIONS: [(&str, Select); 5] = [
            ("kh", Selection::KeepHighest),
            ("kl", Selection::KeepLowest),
            ("k", Selection::KeepHighest),
            ("dh", Selection::DropHighest),
            ("dl", Selection::DropLowest),
        ];
        if tally.selection.is_none()
            && let Some((_, select)) = SELECTIONS.into_iter().find(|(token, _)| self.eat(token))
        {
            tally.selection = Some(select(self.number()?.unwrap_or(1) as usize));
            return Ok(true);
        }
        if tally.selection.is_none() && pattern!(r"^d\s*[0-9]").is_match(self.rest) && self.eat("d") {
            tally.selection = Some(Selection::DropLowest(self.number()?.unwrap_or(1) as usize));
            return Ok(true);
        }
        if tally.target.is_none() {
            tally.target = self.comparison()?;
            return Ok(tally.target.is_some());
        }
        Ok(false)
    }
}

/// A group of one member works on that member's dice.
fn pooled(member: Expression, tally: Tally) -> Result<Expression> {
    let (mut pools, mut constant) = (Vec::new(), 0);
    for term in if let Expression::Sum(terms) = member { terms } else { vec![member] } {
        match (term.plain_number(), term) {
            (Some(number), _) => constant += number,
            (None, Expression::Dice(pool)) if pool.tally.target.is_none() => pools.push(pool),
            _ => refuse!(
                "A group with one member keeps or counts its dice, so it can only add dice and numbers.",
                hint = "To compare a total, use against."
            ),
        }
    }
    check_selection(
        tally.selection,
        pools.iter().fold(0, |dice: usize, pool| dice.saturating_add(pool.count)),
        "dice",
    )?;
    Ok(Expression::Pooled(pools, constant, tally))
}

impl Expression {
    fn plain_number(&self) -> Option<i64> {
        match self {
            Self::Constant(number) => Some(*number),
            Self::Negative(inner) => Some(-inner.plain_number()?),
            _ => None,
        }
    }
}

fn check(pool: &Pool) -> Result<()> {
    let (lowest, highest) = pool.faces.range().into_inner();
    let mut endless: Vec<_> =
        pool.rerolls.iter().filter(|reroll| !reroll.once).map(|reroll| reroll.when.passing()).collect();
    endless.sort_by_key(|faces| *faces.start());
    let first_to_stay = endless
        .iter()
        .fold(lowest, |face, faces| if faces.contains(&face) { faces.end().saturating_add(1) } else { face });
    match pool.faces {
        _ if pool.count == 0 => refuse!("0 dice cannot be rolled.", hint = "Roll at least 1."),
        Faces::Numbered(0) => refuse!("A d0 has no sides. A die needs at least 1."),
        Faces::Fudge if pool.explosion.is_some() => refuse!("dF dice cannot explode.", hint = "Leave out the !."),
        faces if first_to_stay > highest => {
            refuse!("Every face of a {faces} would be rerolled, forever.", hint = "Reroll fewer, or once with ro.")
        }
        faces if pool.explosion.is_some() && first_to_stay == highest => {
            refuse!("This {faces} would explode forever: it can only show its highest face.")
        }
        _ => check_selection(pool.tally.selection, pool.count, "dice"),
    }
}

fn check_selection(selection: Option<Selection>, count: usize, what: &str) -> Result<()> {
    match selection {
        Some(Selection::KeepHighest(kept) | Selection::KeepLowest(kept)) if kept == 0 || kept > count => {
            refuse!("{kept} of {count} {what} cannot be kept.", hint = "Keep 1 to {count}.")
        }
        Some(Selection::DropHighest(dropped) | Selection::DropLowest(dropped)) if dropped >= count => {
            refuse!("{dropped} of {count} {what} cannot be dropped.", hint = "Leave at least 1.")
        }
        _ => Ok(()),
    }
}
