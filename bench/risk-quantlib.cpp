/* The peer of bench/risk.py: QuantLib's Monte Carlo Heston engine, with the same quadratic-exponential
 * scheme, on the parameters of asset 0. Usage: risk-quantlib PATHS STEPS. Prints the seconds taken and the
 * put's price. */
#include <ql/exercise.hpp>
#include <ql/instruments/vanillaoption.hpp>
#include <ql/pricingengines/vanilla/mceuropeanhestonengine.hpp>
#include <ql/quotes/simplequote.hpp>
#include <ql/termstructures/yield/flatforward.hpp>
#include <ql/time/daycounters/actual365fixed.hpp>

#include <chrono>
#include <cstdio>
#include <string>

using namespace QuantLib;

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    Date today(1, January, 2025);
    Settings::instance().evaluationDate() = today;
    auto flat = [&](Rate rate) {
        return Handle<YieldTermStructure>(ext::make_shared<FlatForward>(today, rate, Actual365Fixed()));
    };
    auto process = ext::make_shared<HestonProcess>(
        flat(0.05), flat(0), Handle<Quote>(ext::make_shared<SimpleQuote>(96)), 0.04, 1.5, 0.045, 0.35, -0.7,
        HestonProcess::QuadraticExponentialMartingale);
    VanillaOption put(ext::make_shared<PlainVanillaPayoff>(Option::Put, 100),
                      ext::make_shared<EuropeanExercise>(today + 365));
    put.setPricingEngine(MakeMCEuropeanHestonEngine<PseudoRandom>(process)
                             .withSamples(std::stoul(argv[1]))
                             .withSteps(std::stoul(argv[2]))
                             .withSeed(1));
    auto start = std::chrono::steady_clock::now();
    double price = put.NPV();
    std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::printf("%.6f %.6f\n", taken.count(), price);
}
