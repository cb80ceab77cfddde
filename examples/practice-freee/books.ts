// Invented books of three client companies. As in freee, each company has its own ids for accounts and partners.

export interface Line {
  id: number;
  account_item_id: number;
  tax_code: number;
  amount: number;
  vat: number;
  description: string;
  entry_side: "debit" | "credit";
}

export interface Deal {
  id: number;
  company_id: number;
  type: "income" | "expense";
  issue_date: string;
  partner_id: number;
  amount: number;
  details: Line[];
}

export interface Company {
  id: number;
  name: string;
  accounts: { id: number; name: string }[];
  partners: { id: number; name: string }[];
  deals: Deal[];
}

export const TAXES = [
  { code: 129, name_ja: "課税売上10%" },
  { code: 136, name_ja: "課対仕入10%" },
];

const ACCOUNTS = ["売上高", "消耗品費", "通信費"];
const PARTNERS = ["例示物産", "見本文具", "見本通信"];
const MONTHS = ["2026-09", "2026-10", "2026-11"];

/** The phone and line charges are booked as supplies, which is the mistake that the tutorial corrects. */
function monthlyEntries(scale: number, month: number) {
  return [
    { day: "05", partner: 1, account: 1, net: scale * (400_000 + month * 20_000), description: "商品売上" },
    { day: "10", partner: 2, account: 2, net: 3000 + month * 500, description: "コピー用紙" },
    { day: "15", partner: 3, account: 2, net: 5000, description: "光回線" },
    { day: "20", partner: 1, account: 1, net: scale * 150_000, description: "保守料" },
    { day: "25", partner: 3, account: 2, net: 8000 + month * 300, description: "携帯電話" },
  ];
}

function company(id: number, name: string, scale: number): Company {
  const numbered = (names: string[], base: number) => names.map((name, index) => ({ id: base + index + 1, name }));
  const entries = MONTHS.flatMap((month, index) => monthlyEntries(scale, index).map((entry) => ({ month, ...entry })));
  const deals = entries.map(({ month, day, partner, account, net, description }, index): Deal => {
    const isSale = account === 1;
    const amount = net + net / 10;
    const line: Line = {
      id: id * 10_000 + index + 1,
      account_item_id: id * 100 + account,
      tax_code: isSale ? 129 : 136,
      amount,
      vat: net / 10,
      description,
      entry_side: isSale ? "credit" : "debit",
    };
    return {
      id: id * 1000 + index + 1,
      company_id: id,
      type: isSale ? "income" : "expense",
      issue_date: `${month}-${day}`,
      partner_id: id * 10 + partner,
      amount,
      details: [line],
    };
  });
  return { id, name, accounts: numbered(ACCOUNTS, id * 100), partners: numbered(PARTNERS, id * 10), deals };
}

export const seedCompanies = () => [
  company(1, "見本商店", 2),
  company(2, "見本工業", 5),
  company(3, "見本デザイン", 1),
];
